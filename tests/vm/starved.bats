#!/usr/bin/env bats
# Loads that only a guest may have: real-time spinners, and a small range of pids.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "starved by real-time spinners, kwork keeps its totals and ends on TERM" {
	start_kwork report -I 100ms --json
	chrt -f -p 2 $BASHPID
	spinner hog0 0 chrt -f 1
	spinner hog1 1 chrt -f 1
	"$LOAD" udp 5000
	stop_kwork TERM
	grep -x hog1 "/proc/$!/comm"
	check -s 'map(runs("NET_RX")) | add | is(5000)'
}

@test "a fork storm with pid reuse, beside storms of softirqs and work items, loses no count" {
	echo 400 >/proc/sys/kernel/pid_max
	kwork record --blame -- sh -c "$LOAD forks 2000 & $LOAD udp 30000 & $LOAD ptys 20 500 & $LOAD thread-exec 50; wait" >/dev/null
	echo 32768 >/proc/sys/kernel/pid_max
	kwork top -i out.kwork --json >out
	check '([tasks("short-lived")] | length | is(2001)), (runs("NET_RX") | is(30000)), (runs("flush_to_ldisc") | is(10000)),
		(.lost | [.task_table, .unpaired, .negative_time] | is([0, 0, 0]))'
}
