#!/usr/bin/env bats
# Names and stacks of Go programs, which have neither .eh_frame nor, as a rule, a symbol table.

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../go.bash"

profile() {
	kwork profile -e cpu-clock -F "$(host_or_guest 3000 300)" --json -o out "$@"
}

# bats test_tags=sanitized,full
@test "a Go stack has the functions, inlined calls and lines of Go's own traceback" {
	for build in "${go_builds[@]}"; do
		for program in stripped pie; do
			profile --inline -s srcline -- "$build/$program" leaf 200 >wanted
			has_lines 7 wanted
			commonest_chain main.leaf | diff wanted -
		done
	done
}

# bats test_tags=full
@test "Go stacks are whole through the vDSO, the system stack, growing stacks and cgo" {
	for build in "${go_builds[@]}"; do
		for case in clock:runtime.nanotime1,time.now,runtime.walltime garbage:runtime.systemstack grow:runtime.morestack \
			cgo-calls:runtime.asmcgocall; do
			profile -- "$build/pie" "${case%:*}" "$(host_or_guest 400 4000)"
			check_go "$(host_or_guest 99 95)"
			check --arg names "${case#*:}" '[stacks | select(.names[-1] == "runtime.goexit" and any(.names[1:][]; IN($names | split(",")[])))
				| select(any(.names[]; startswith("main.")))] | length | at_least(1)'
		done
	done
}

# bats test_tags=full
@test "a stack goes from Go through C and back into Go" {
	for build in "${go_builds[@]}"; do
		profile -- "$build/pie" cgo "$(host_or_guest 300 1000)"
		check 'def chain: [.names[] | select(test("^(main\\.(leaf|callC|main)|c_.*|runtime\\.goexit)$"))];
			("main.leaf", "c_leaf") as $leaf
			| [$leaf, "c_outer", "main.callC", "main.main", "runtime.goexit"] as $wanted
			| ([stacks | select(.names[0] == $leaf) | chain] | each(is($wanted))),
			(100 * samples(chain == $wanted) / samples(through($leaf)) | at_least(98))'
	done
}

# bats test_tags=full
@test "a Go program's sleeps and trace events have whole stacks" {
	kwork profile --off-cpu --json -o out -- "${go_builds[-1]}/stripped" sleep 200
	check '[stacks | select(through("syscall.Nanosleep")).names[-6:]]
		| each(is(["main.sleep", "main.(*runner).middle", "main.repeat", "main.main", "runtime.main", "runtime.goexit"]))'
	kwork timehist -k softirq -n NET_RX --min 0 -g --max-stack 60 --json -- "${go_builds[-1]}/stripped" udp 100 >out
	check -s '[events | [.frames[].name] | select(any(. == "syscall.Sendto"))[-6:]]
		| each(is(["main.udp", "main.(*runner).middle", "main.repeat", "main.main", "runtime.main", "runtime.goexit"]))'
}

@test "a walk by frame pointer gets back the caller of a Go function that has no frame" {
	profile --unwind fp -- "${go_builds[-1]}/stripped" leaf 200
	check '(100 * samples(.names[:3] == ["main.leaf", "main.(*runner).middle", "main.repeat"]) / samples(.names[0] == "main.leaf")
		| at_least(99)), (.measured.lacks | is(["callers"]))'
}

@test "a Go program with no section headers has names and stacks" {
	without_sections "${go_builds[-1]}/stripped" program
	profile -- ./program leaf 200
	check_go 99
}

@test "99% of the stacks of Debian's Prometheus are named and whole" {
	echo 'scrape_configs: [{ job_name: self, scrape_interval: 100ms, static_configs: [{ targets: ["127.0.0.1:9479"] }] }]' >config
	background "$ROOT/build/peers/prometheus" --config.file config --storage.tsdb.path data --web.listen-address 127.0.0.1:9479 2>log
	server=$!
	eventually curl -sf 127.0.0.1:9479/-/ready
	kwork profile -e cpu-clock --json -o out -p $server -- \
		curl -s '127.0.0.1:9479/{metrics,api/v1/status/config,api/v1/query?query=sum(up)}?[1-300]' >/dev/null
	check_go 99
	check 'samples(any(.names[]; startswith("github.com/prometheus/"))) | at_least(20)'
}
