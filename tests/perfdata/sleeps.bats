#!/usr/bin/env bats
# Sleeps in the files of `perf sched record` and `perf record --off-cpu`, against the workloads' clocks.

source "$BATS_TEST_DIRNAME/perf.bash"

# Usage: record_sleeps WAY [FLAG...]
record_sleeps() {
	perf sched record -q --no-bpf-event -m 8M "${@:2}" -- "$LOAD" sleeps "$1" 5 40 >truth
	kwork offcpu -i perf.data --json >out
}

@test "perf sched record gives sleeps and their wakers, and says that it lacks their kinds" {
	record_sleeps flock
	check --slurpfile truth truth '$truth[0] as $truth | (.measured.lacks | index("calls") | at_least(0)),
		(.tasks[] | select(.tid == $truth.tid) | .lifetime_ns as $lifetime | (parts | near($lifetime; 1)),
			(.asleep_ns + .wait_ns | near($truth.blocked_ns; 10))),
		(total(.lost.wakeups, .lost.switch_events) as $lost
			| total(.sleeps[] | select(.tid == $truth.tid and .waker_tid == $truth.waker_tid and .max_ns > 3e7).count) | within(5 - $lost; 7))'
	kwork timehist -i perf.data --state asleep -n sleeper --min 30ms --json >out
	check -s '[events.state] | (unique | is(["asleep"])), (length | within(4; 5))'
}

@test "without IRQ events, a timer's waker is still not the task that it interrupted" {
	spinner bystander 0
	spinner bystander 1
	record_sleeps timer
	check '[sleeps("sleeper")] | none(.[] | select(.waker == "bystander")), (total(.[] | select(.waker_class == "irq").count) | at_least(4))'
}

@test "with call chains, sleeps have their kinds and calls" {
	for way in flock:lock:flock tcp:network:read pipe:pipe:read timer:timer:clock_nanosleep; do
		record_sleeps "${way%%:*}" -g --kernel-callchains
		check --arg way "$way" '[sleeps("sleeper")] | max_by(.total_ns) | [.kind, .call] | is($way | split(":")[1:])'
	done
}

@test "a file that cannot give sleeps says how to record one that can" {
	record -a -e sched:sched_switch -o switches.data -- true
	refused 1 "has no wakeups.*perf sched record" kwork offcpu -i switches.data
	record_tree tree.data
	refused 1 "has no stacks of time asleep.*perf record --off-cpu" kwork profile --off-cpu -i tree.data
}
