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

# The task has run for longer than it sleeps, and is on its CPU again by the time that events resume.
@test "a real-time task keeps a sleep whose wakeup and switch were lost" {
	mkfifo wake
	# shellcheck disable=SC2016
	background chrt -f 1 taskset -c 1 bash -c 'exec 4<>wake
		until read -r ns _ </proc/$$/schedstat && ((ns > 4000000000)); do :; done
		: >ready && read -r <&4 && : >woken
		while [ -e hidden ]; do :; done'
	local sleeper=$!
	eventually test -e ready
	taskset -p -c 0 $BASHPID
	HIDDEN='on_@(switch|waking)_sleep' LD_PRELOAD=$FIXTURES/libhidden-hooks.so KWORK=$ROOT/build/kwork \
		start_kwork offcpu -p "$sleeper" --json
	touch hide
	eventually test -e hidden
	sleep 1
	echo >wake
	eventually test -e woken
	rm hide
	wait "$sleeper"
	stop_kwork
	check '(tasks("bash").asleep_ns | at_least(1e9)), (.lost_ns.switch_events | at_least(9e8))'
}

@test "a fork storm with pid reuse, beside storms of softirqs and work items, loses no count" {
	echo 400 >/proc/sys/kernel/pid_max
	kwork record --blame -- sh -c "$LOAD forks 2000 & $LOAD udp 30000 & $LOAD ptys 20 500 & $LOAD thread-exec 50; wait" >/dev/null
	echo 32768 >/proc/sys/kernel/pid_max
	kwork top -i out.kwork --json >out
	check '([tasks("short-lived")] | length | is(2001)), (runs("NET_RX") | is(30000)), (runs("flush_to_ldisc") | is(10000)),
		(.lost | [.task_table, .unpaired, .negative_time] | is([0, 0, 0]))'
}
