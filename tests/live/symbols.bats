#!/usr/bin/env bats
# The names of a profile's frames, wherever the symbols are and whatever becomes of the files.
# bats file_tags=sanitized

source "$BATS_TEST_DIRNAME/../helpers.bash"

profile() {
	kwork profile --json -o out "$@"
}

# Usage: mostly_in NAME [PERCENT]
mostly_in() {
	check --arg name "$1" --argjson least "${2:-$(host_or_guest 80 40)}" \
		'share(.leaf.name == $name) | at_least($least)'
}

@test "a frame has its function, file, build id and offset, after its process has gone" {
	profile -- "$FIXTURES/spinner" 300
	mostly_in hot_loop
	check --arg id "$(cat "$FIXTURES/spinner.id")" --arg file "$FIXTURES/spinner" '
		[.profile.frames[] | select(.name == "hot_loop")]
		| each([.object, .build_id, (.offset | test("^0x[0-9a-f]{4}$"))] | is([$file, $id, true]))'
	profile -- "$FIXTURES/no-id" 300
	mostly_in hot_loop
}

@test "a function with no symbol is one row, named by its file and its offset there" {
	start=$(nm "$FIXTURES/spinner" | awk '$3 == "hot_loop" { sub(/^0*/, ""); print $1 }')
	profile -- "$FIXTURES/stripped" 300
	mostly_in "stripped+0x$start"
	check --arg start "0x$start" '[stacks.leaf | select(.name == "stripped+\($start)" and .offset != $start)] | length | at_least(1)'
}

@test "symbols come from a debug link and from MiniDebugInfo" {
	for program in linked mini; do
		profile -- "$FIXTURES/$program" 300
		mostly_in hot_loop
	done
}

@test "symbols come from a debug file by build id, and not from one of another build" {
	id=$(cat "$FIXTURES/spinner.id")
	mkdir -p "debug/.build-id/${id:0:2}" /usr/lib/debug
	in_namespace="mount --bind debug /usr/lib/debug && exec $KWORK profile --json -o out -- $FIXTURES/stripped 300"
	cp "$FIXTURES/spinner.debug" "debug/.build-id/${id:0:2}/${id:2}.debug"
	unshare --mount sh -c "$in_namespace"
	mostly_in hot_loop
	cp "$FIXTURES/other" "debug/.build-id/${id:0:2}/${id:2}.debug"
	unshare --mount sh -c "$in_namespace"
	check 'samples(through("new_loop")) | is(0)'
}

@test "a debuginfod server is asked only with --debuginfod" {
	id=$(cat "$FIXTURES/spinner.id")
	mkdir -p "server/buildid/$id"
	cp "$FIXTURES/spinner.debug" "server/buildid/$id/debuginfo"
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
	profile -- sh -c "echo \$DEBUGINFOD_URLS >inherited; exec $FIXTURES/stripped 300"
	check 'samples(through("hot_loop")) | is(0)'
	[ ! -e cache ]
	[ "$(cat inherited)" = "$DEBUGINFOD_URLS" ]
	# A guest has no client library.
	[ -z "${KWORK_GUEST:-}" ] || return 0
	profile --debuginfod -- "$FIXTURES/stripped" 300
	mostly_in hot_loop
}

@test "C++ and Rust names are demangled" {
	for pair in cxx=shape::circle::area rust-old=core::fmt::write rust-new=mycrate::spin; do
		profile -- "$FIXTURES/${pair%=*}" 300
		mostly_in "${pair#*=}"
	done
}

@test "PLT entries and the vDSO have names" {
	profile -- "$FIXTURES/plt" 1000
	check 'samples(.leaf.name == "pthread_getconcurrency@plt") | at_least(1)'
	profile -- "$LOAD" clock 500
	check '[stacks.leaf | select(.object == "[vdso]").name] | map(select(test("clock_gettime"))) | length | at_least(1)'
}

@test "source lines come from the debug information" {
	line=$(grep -n 'steps = 0' "$ROOT/tests/fixtures/spinner.c" | cut -d: -f1)
	run -0 kwork profile -s srcline -- "$FIXTURES/linked" 300
	has_line "%  spinner.c:$line\$"
}

@test "two libraries that are loaded in turn at one address keep their own symbols" {
	profile -- "$LOAD" library "$FIXTURES/libfirst.so:$FIXTURES/libsecond.so" 700
	mostly_in first_loop 30
	mostly_in second_loop 30
}

@test "a program that is deleted or replaced while it runs keeps its names" {
	cp "$FIXTURES/spinner" deleted
	cp "$FIXTURES/no-id" replaced
	for program in deleted replaced; do
		background "./$program" 60000
		eventually grep -qs "$program" "/proc/$!/comm"
		rm "$program"
		[ "$program" = deleted ] || cp "$FIXTURES/other" "$program"
		profile -p $! -T 0.3
		mostly_in hot_loop
		stop_started
	done
}

@test "a program that is overwritten before the report is not symbolized, and is counted as a loss" {
	for program in spinner no-id; do
		cp "$FIXTURES/$program" program
		profile -- sh -c "./program 400; cat $FIXTURES/other >program"
		check '(samples(through("new_loop")) | is(0)), (.lost.files | is(1)), (.lost_files | map(split("/")[-1]) | is(["program"])),
			(share(.leaf.name | startswith("program+0x")) | at_least(40))'
	done
}

@test "a program that is overwritten in place and run again gets its new symbols" {
	cp "$FIXTURES/spinner" program
	profile -I 50ms -- sh -c "./program 400; cat $FIXTURES/other >program; ./program 400; true"
	check -s '[.[] | stacks | select(.comm == "program")] | group_by(.pid) | sort_by(.[0].start_ns)
		| map([.[].leaf.name | select(IN("hot_loop", "new_loop"))] | unique) | (.[0] - ["hot_loop"] | is([])), (.[1] | is(["new_loop"]))'
}

@test "a program that is overwritten before its samples are read does not get the new file's symbols" {
	cp "$FIXTURES/spinner" program
	profile -- sh -c "kill -STOP \$PPID; ./program 100; cat $FIXTURES/other >program; ./program 100; kill -CONT \$PPID"
	check '[stacks | select(.comm == "program")] | group_by(.pid) | sort_by(.[0].start_ns)
		| map([.[].leaf.name | select(IN("hot_loop", "new_loop"))] | unique) | is([[], ["new_loop"]])'
}

@test "a program in another mount namespace gets its own symbols, not those of the host's file at that path" {
	mkdir inner
	cp "$FIXTURES/other" inner/program
	profile -- unshare --mount sh -c "mount -t tmpfs none inner
		cp $FIXTURES/spinner inner/program; inner/program 500"
	mostly_in hot_loop 40
	check 'samples(through("new_loop")) | is(0)'
}

@test "Node's functions are named from its perf map" {
	profile -- sh -c 'echo $$ >pid; exec node --perf-basic-prof -e "$0"' '
		function hotScript(n) { let x = 1; while (n--) x = (x * 31 + n) % 1000003; return x; }
		for (const end = Date.now() + 1000; Date.now() < end;) hotScript(100000);'
	rm "/tmp/perf-$(cat pid).map"
	check --argjson least "$(host_or_guest 50 1)" 'share(.leaf.name | test("hotScript")) | at_least($least)'
}

@test "kernel functions and BPF programs are symbolized, including a program that has been unloaded" {
	profile -- "$LOAD" udp-filtered 300 100
	check '(samples(through("net_rx_action") and any(.names[]; test("^bpf_prog_[0-9a-f]+_spin$"))) | at_least(40)),
		([.profile.frames[] | select(.name == "net_rx_action")] | each([.object, .kernel] | is(["[kernel.kallsyms]", true])))'
}

@test "with --unwind fp, only a stack that is too deep ends in [truncated]" {
	profile --unwind fp -- "$LOAD" recurse 400 200
	check '[stacks | select(.names[0] == "spin")] | each(.names[-1] | is("[truncated]"))'
	profile --unwind fp -- "$LOAD" recurse 40 200
	check '[stacks | select(.names[0] == "spin" and through("recurse"))]
		| each((.names[-1] | startswith("[") | is(false)), (through("main") | is(true)))'
}
