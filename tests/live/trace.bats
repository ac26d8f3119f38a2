#!/usr/bin/env bats
# timehist --format trace while measuring.
# bats file_tags=sanitized

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../trace.bash"

# bats test_tags=full
@test "a live trace has every class and state, and is whole after USR1 and Ctrl-C" {
	start_kwork timehist -o live.trace
	"$LOAD" sleeps flock 5 40 >truth
	kill -USR1 "$measuring"
	taskset -c 1 "$LOAD" udp-filtered 3 1500
	taskset -c 1 "$LOAD" spinners 2 30
	stop_kwork
	read_trace live.trace
	check --slurpfile truth truth '$truth[0] as $truth
		| (["asleep", "running", "softirq", "waiting"] - [.slices[].cat] | is([])),
		([.slices[] | select(.name == "NET_RX" and .track == "CPU 1 softirq" and .dur >= 1.5e6)] | length | at_least(3)),
		([.arrows[] | select(.from.tid == $truth.waker_tid and .to.tid == $truth.tid)] | length | at_least(3)),
		(.counters | map(select(.name == "CPU %"))[:-1] | (length | at_least(2)),
			each(.args | .task + .softirq + .irq + .idle | near(100; 0.05)))'
}

@test "the events that a full buffer drops are marked" {
	trace -k softirq --min 0 --max-events 16 -- "$LOAD" udp 5000
	check '.summary.lost.events as $lost | ($lost | at_least(1)), (total(.slices[] | select(.cat == "gap").args.count) | is($lost))'
}
