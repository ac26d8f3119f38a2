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
