#!/usr/bin/env bats
# diff, on windows with numbers that are known.

source "$BATS_TEST_DIRNAME/../helpers.bash"

KWORK=$ROOT/build/sanitized/kwork

# Usage: window START-SECOND SECONDS HOT-MS WORK WAIT-US [HEADER-KEYS]
window() {
	jq -nc --argjson at "$1" --argjson s "$2" --argjson hot "$3" --arg work "$4" --argjson us "$5" --argjson head "${6:-{\}}" '
		def stats($ns): { count: 1, total_ns: $ns, self_ns: $ns, max_ns: $ns, hist: [[$ns, $ns + 1, 1]] };
		def stack($frame; $ms): { tid: 7, comm: "app", frames: [$frame, 0], samples: [$ms], periods: [$ms * 1e6] };
		{ schema: 1, type: "window", host: "db1", time: ($at | todate), start_ns: ($at * 1e9), end_ns: (($at + $s) * 1e9),
			measured: { runtime: ["softirq", "sched"], latency: ["softirq"] },
			cpus: [{ cpu: 0, task_ns: ($hot * 1e6), idle_ns: ($s * 1e9 - $hot * 1e6) }],
			work: [{ class: "softirq", name: $work, cpu_ns: 1e6, runtime: stats(1e6), latency: stats($us * 1e3) }],
			tasks: [{ tid: (7 + $at), pid: (7 + $at), comm: "app", runtime_ns: ($hot * 1e6), cpu_ns: ($hot * 1e6) }],
			victims: [{ comm: "db", delay_ns: ($hot * 1e5), waits: 1 }],
			blame: [{ victim: { comm: "db" }, class: "task", name: "app", delay_ns: ($hot * 1e5), waits: 1 }],
			profile: { events: ["cpu-clock"], sampling: [{ period: 1e6, clock: true }],
				frames: [{ name: "main" }, { name: "hot" }, { name: "steady" }, { name: "halt" }],
				stacks: [stack(1; $hot), stack(2; 100 * $s), (stack(3; 900 * $s - $hot) | .tid = 0)] } }
		| { schema: 1, type: "header", host, time } + $head, ., { schema: 1, type: "end" }'
}

# Usage: with_events FIRST-EVENT SECOND-EVENT
with_events() {
	window 100 1 200 NET_RX 64 | jq -c --args 'select(.profile).profile |= (.events = $ARGS.positional
		| .sampling = [.events[] | { period: 1 }] | .stacks[] |= (.samples += .samples | .periods += [7]))' "$@"
}

@test "each kind of data is compared, scaled to the windows' lengths, largest change first" {
	window 100 2 400 NET_RX 64 >before
	window 200 1 500 NET_RX 256 >after
	kwork diff before after --json >out
	check '(.scale | is(0.5)), (.profile | map([.name, .delta_ns]) | is([["hot", 3e8], ["steady", 0]])),
		(.cpus[0] | [.name, .before_ns, .after_ns] | is(["task", 2e8, 5e8])), (.work[0].delta_ns | is(5e5)),
		(.tasks | map([.name, .delta_ns]) | is([["app", 3e8]])), (.latency_p99[0].delta_ns | is(192e3)),
		(.blame[0] | [.victim, .name, .delta_ns] | is(["db", "app", 3e7]))'
	run -0 kwork diff before after -E 1
	has_line '^Sampled cpu-clock: 300 ms -> 600 ms \(\+300 ms, \+100%\)$'
	has_line '^ \+300 ms    200 ms    500 ms     \+150%  hot$'
	has_line '\+0%  1 other row$'
	run -0 kwork diff -i before -i after --format csv
	has_line '^profile,,hot,,ns,,200000000,500000000,300000000$'
}

@test "the text leads with the largest changes in time, across the tables" {
	window 100 1 200 NET_RX 64 >before
	window 200 1 500 NET_RX 400000 | jq -c 'select(.work).work[0].cpu_ns = 2e6' >after
	diff <(kwork diff before after | awk -v RS= 'NR == 2' | sed 's/^ *//') - <<-'EOF'
		Largest changes
		DELTA    BEFORE     AFTER    CHANGE  TIME     OF
		+400 ms   64.0 us    400 ms    >1000x  waiting  softirq NET_RX
		+300 ms    200 ms    500 ms     +150%  sampled  hot
		+300 ms    200 ms    500 ms     +150%  running  task app
		+30.0 ms   20.0 ms   50.0 ms     +150%  blame    task app  delayed db
	EOF
	kwork diff before after --json >out
	check '.latency | map([.name, .before_ns, .after_ns]) | is([["NET_RX", 64e3, 4e8]])'
}

@test "the text has a scale only if the lengths differ, and a factor for a large growth" {
	window 100 1 20 NET_RX 64 >before
	window 200 1 500 NET_RX 64 | jq -c 'select(.end_ns).end_ns += 1e5' >after
	run -0 kwork diff before after
	[[ $output != *scale* && ! $output =~ [0-9]{4}% ]]
	has_line '^ \+480 ms   20.0 ms    500 ms       25x  hot$'
	window 200 2 500 NET_RX 64 >after
	run -0 kwork diff before after
	has_line '^Times before are scaled to the length of after \(2x\)\.$'
}

@test "by default the tables share two screens, and -E gives each its rows" {
	many() {
		window 100 1 200 NET_RX 64 | jq -c --argjson by "$1" '
			def rows(edit): [range(1; 40) as $n | .[0] | .name = "row\($n)" | .comm = .name | [., $n * $by] | edit];
			select(.work) |= (.work |= rows(.[0] + { cpu_ns: (.[1] * 1e3) })
				| .tasks |= rows(.[0] + { tid: .[1], pid: .[1], cpu_ns: (.[1] * 1e6), runtime_ns: (.[1] * 1e6) })
				| .blame |= rows(.[0] + { delay_ns: (.[1] * 1e6) }))'
	}
	many 1 >before
	many 2 >after
	run -0 kwork diff before after
	((${#lines[@]} <= 48))
	has_line '^\+39.0 ms .* task +row39$'
	has_line '^\+39.0 us .* softirq +row39$'
	has_line '% +37 other rows$'
	run -0 kwork diff before after -E 0
	has_line '^\+1.00 us .* softirq +row1$'
}

@test "sleep that only grew with the run, or that waits for another task, does not lead" {
	# Usage: run_of SECONDS LOCK-MS DISK-MS
	run_of() {
		window 100 "$1" 200 NET_RX 64 '{"whole_run": true}' | jq -c --argjson s "$1" --argjson lock "$2" --argjson disk "$3" '
			def sleep($comm; $kind; $ms): { tid: 9, pid: 9, comm: $comm, kind: $kind, count: 1, total_ns: ($ms * 1e6), max_ns: ($ms * 1e6) };
			select(.work) |= (.measured.sleeps = true | .sleeps = [sleep("bystander"; "lock"; 1000 * $s) + { tid: 10, pid: 10 },
				sleep("parent"; "child"; 400 * $s * $s) + { tid: 11, pid: 11 }, sleep("job"; "lock"; $lock), sleep("job"; "disk"; $disk)])'
	}
	run_of 1 10 400 >before
	run_of 2 310 800 >after
	kwork diff before after | sed -n '/^Largest/,/^$/p' >lead
	[ "$(awk '/asleep/ { printf "%s %s, ", $(NF - 1), $NF }' lead)" = 'disk job, lock job, ' ]
}

@test "whole runs of a command are compared as they are, unless --scale is given" {
	window 100 2 400 NET_RX 64 '{"whole_run": true}' >before
	window 200 1 500 NET_RX 64 '{"whole_run": true}' >after
	kwork diff before after --json >out
	check '.profile[0].delta_ns | is(1e8)'
	kwork diff before after --scale --json >out
	check '.profile[0].delta_ns | is(3e8)'
}

@test "two spans of one file compare, with rows that appeared and vanished" {
	{ window 100 1 200 NET_RX 64 && window 101 1 200 BLOCK 64; } >both
	kwork diff both --time ,+1 --time +1, --json >out
	check '.work | is([{ class: "softirq", name: "BLOCK", status: "appeared", after_ns: 1e6, delta_ns: 1e6 },
		{ class: "softirq", name: "NET_RX", status: "vanished", before_ns: 1e6, delta_ns: -1e6 }])'
}

@test "only data that both files hold is compared, and having none in common is an error" {
	window 100 1 200 NET_RX 64 >full
	kwork report -i full -o work.json
	kwork profile -i full -o profile.json
	kwork diff full work.json --json >out
	check '[has("work", "profile", "tasks", "blame")] | is([true, false, false, false])'
	refused 1 'no kind of data in common' kwork diff work.json profile.json
	refused 1 'no sampled event in common' kwork diff full work.json -o diff.html
	refused 2 'two recordings, or one with --time twice' kwork diff full
}

@test "events that count the same thing are compared under either name, and the others are named" {
	with_events cpu/cycles/P faults >before
	with_events cpu-cycles branches >after
	kwork diff before after --json >out
	check '[.event, .before.events_left_out, .after.events_left_out] | is(["cpu-cycles", ["faults"], ["branches"]])'
	run -0 kwork diff before after
	has_line '^Left out of before: the samples of faults.$'
	has_line '^Left out of after: the samples of branches.$'
	with_events cpu_atom/cycles/P cycles:u >after
	run -0 kwork diff before after --format csv
	has_line '^Left out of after: the samples of cpu_atom/cycles/P, cycles:u.$'
}

@test "files are not merged unless all of their sampled events are the same" {
	with_events cycles faults >first
	with_events cycles branches | jq -c 'if .host then .host = "db2" else . end' >second
	refused 1 'second has samples of other events.*\(.*branch.*, not .*faults\)' kwork profile -i first -i second
}
