#!/usr/bin/env bats
# What the tables print: sums of culprits, the sizes of losses, and chosen columns.

source "$BATS_TEST_DIRNAME/../helpers.bash"

KWORK=$ROOT/build/sanitized/kwork
GUEST=$ROOT/tests/recordings/1.kwork

# Usage: window JQ-OBJECT. One second of one CPU, with those keys.
window() {
	jq -nc '{ schema: 1, type: "window", host: "db1", time: "2026-01-31T12:00:00Z", start_ns: 1e9, end_ns: 2e9,
		measured: { runtime: ["sched"], latency: ["sched"] }, cpus: [{ cpu: 0, task_ns: 1e9 }] } + '"$1"' | .tasks[]? |= (.cpu_ns = .runtime_ns)'
}

@test "culprits of one name share a row that gives their count, except with --by thread, JSON or CSV" {
	window '{ throttling_measured: true, tasks: [{ tid: 1, pid: 1, comm: "victim", latency: { count: 3, total_ns: 64e6 } }],
		victims: [{ tid: 1, pid: 1, comm: "victim", delay_ns: 64e6, waits: 3, max_ns: 3e7 }],
		blame: [{ tid: 2, pid: 2, name: "steady", delay_ns: 14e6 }, (range(20) | { tid: (. + 10), pid: (. + 10), name: "sha256sum", delay_ns: 25e5 })
			| . + { class: "task", process: .name, victim: { tid: 1, pid: 1, comm: "victim" }, waits: 1 }] }' >file
	for by in '' process; do
		run -0 kwork blame -i file ${by:+--by "$by"}
		[[ ${lines[4]} =~ ^78.1%\ +50.0\ ms\ +-\ +-\ +-\ +task\ +sha256sum\ x20$ && ${lines[5]} == *' 2  task   steady' ]]
	done
	run -0 kwork blame -i file --by thread
	[[ ${lines[4]} == *steady && $output != *x20* ]]
	kwork blame -i file --json >out
	check '.blame | length | is(21)'
	[ "$(kwork blame -i file --format csv | grep -c sha256sum)" = 20 ]
}

@test "a loss is shown with its size, and one under 0.1% only briefly on the first line" {
	window '{ lost: { switch_events: 2, folded_rows: 7 }, lost_ns: { switch_events: 9e5 },
		tasks: [{ comm: "[overflow]", runtime_ns: 25e7 }, { comm: "cc", runtime_ns: 75e7 }] }' >file
	run -0 --separate-stderr kwork top -i file -n cc
	[[ ${lines[0]} == *'busy. Lost 2 switch events.' && $output != *'never came'* ]]
	has_line '^Lost: 250 ms, 25.0% of the rows. time: 7 small rows went under'
	sed s/900000/1100000/ file >larger
	run -0 kwork top -i larger
	has_line '^Lost: 1.10 ms, 0.1% of CPU time: 2 switch events never came'
	jq -c '.tasks[0] += { runtime_ns: 1000, cpu_ns: 1000 }' larger >mixed
	run -0 --separate-stderr kwork top -i mixed
	[[ ${lines[0]} == *'busy. Other losses under 0.1%.' ]]
	has_line '^Lost: 1.10 ms, 0.1% of CPU time'
	jq -c '.tasks[0] += { runtime_ns: 1000, cpu_ns: 1000 }' file >smaller
	run -0 --separate-stderr kwork top -i smaller
	[[ ${lines[0]} == *'busy. Under 0.1% lost.' && $output != *Lost:* ]]
	run -0 kwork top -i file --format csv
	has_line '^Lost: 900 us, under 0.1% of CPU time: 2 switch events'
}

@test "the note on lost files names the first four across all intervals, escaped, also from saved output" {
	kwork profile -i "$GUEST" -I 1 --json | jq -sc '(.[0] | .lost.files = 2 | .lost_files = ["/e", "/b\u001b"]),
		(.[1] | .lost.files = 4 | .lost_files = ["/a", "/c", "/d", "/e"])' >two
	head -1 two >one
	run -0 kwork profile -i one
	has_line '^# Lost: 2 files \(/b\\x1b, /e\) had been deleted'
	kwork profile -i two -o saved.json
	run -0 kwork profile -i saved.json
	has_line '^# Lost: 6 files \(/a, /b\\x1b, /c, /d, \.\.\.\) had been deleted'
}

@test "an [overflow] row counts as a loss even if the file records none" {
	window '{ tasks: [{ comm: "[overflow]", runtime_ns: 25e7 }] }' >file
	kwork top -i file --json >out
	check '.lost.folded_rows | is(1)'
}

# 3,000 short tasks under 300 names, which have 10 tasks of 1 us each.
many_names() {
	for second in {1..10}; do
		window '{ start_ns: ('"$second"' * 1e9), end_ns: ('"$second"' * 1e9 + 1e9), time: (1769860800 + '"$second"' | todate),
			measured: { runtime: ["sched"], latency: ["sched"], cgroups: true },
			tasks: [range(300) | { tid: (. + 1), pid: (. + 1), start_ns: ('"$second"' * 1e9 + 1), comm: "job\(.)", cgroup: "/\(.)", exited: true,
				runtime_ns: 1000, latency: { count: 1, total_ns: 1000 } }] }'
	done >file
}

@test "rows folded into [overflow] are a loss in every grouping, and filters apply before folding" {
	many_names
	for by in thread comm cgroup; do
		kwork latency -i file --max-tasks 64 --by "$by" --json >out
		check '(.lost.folded_rows | at_least(1)), (total(tasks("[overflow]").latency.total_ns) | at_least(1e6))'
		run -0 kwork top -i file --max-tasks 64 --by "$by"
		has_line '^Lost: .* of the rows. time: [0-9,]+ small rows'
	done
	kwork top -i file --max-tasks 64 --by comm -n 'job29?' --json >out
	check '(.tasks | map(.cpu_ns) | is([range(10) | 1e4])), (.lost.folded_rows | is(0))'
}

@test "--fields +cgroup and --fields all work with any --by, and all shows only what the file has" {
	for command in 'top --fields all' 'top --by process --fields +cgroup' 'latency -k sched --by comm --fields +cgroup' \
		'blame --fields +cgroup' 'blame --fields all'; do
		read -ra words <<<"$command"
		run -0 kwork "${words[@]}" -i "$GUEST" -E 0
		has_line '/kwork-test-184/inner'
	done
	run -0 kwork report -i "$GUEST" --fields all
	has_line 'flush_to_ldisc .* events_unbound +task +load '
	kwork top -i "$GUEST" -o plain.json
	run -0 kwork top -i plain.json --fields all
	[[ $output != *unknown* ]]
	refused 1 'has no cgroups' kwork top -i plain.json --fields +cgroup
}
