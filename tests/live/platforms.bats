#!/usr/bin/env bats
# Libraries, hypervisors and lost events that the machine that runs the tests does not have.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "the programs load with a libbpf that gives no descriptors of maps meanwhile" {
	LD_PRELOAD=$FIXTURES/liblate-descriptors.so "$ROOT/build/kwork" offcpu --json -o out -- sleep 0.02
	check 'tasks("sleep").asleep_ns | at_least(1e7)'
}

# Usage: waits_in_futex COUNT PID. Whether that many of its threads do.
waits_in_futex() {
	[ "$(grep -l futex "/proc/$2"/task/*/wchan | wc -l)" = "$1" ]
}

# bats test_tags=full
@test "in glibc and in musl, only the waits for a mutex are not idle" {
	[ -e "$FIXTURES/waiters-musl" ] || skip "there is no cross compiler for musl"
	for program in waiters waiters-musl; do
		background "$FIXTURES/$program"
		eventually waits_in_futex 7 $!
		kwork offcpu --json -o out -p $! -T 0.05
		check '[.sleeps[] | [.comm, .idle]] | sort | is([["condition", true], ["counter", true], ["join", true],
			["mutex", false], ["robust-mutex", false], ["rust-mutex", false], ["semaphore", true]])'
	done
}

# bats test_tags=slow
@test "a kernel mutex that is won after a lost switch makes no later sleep a lock" {
	HIDDEN=on_switch_sleep LD_PRELOAD=$FIXTURES/libhidden-hooks.so "$ROOT/build/kwork" offcpu --json -o out -- \
		/usr/bin/python3 "$ROOT/tests/fixtures/python/terminal_mutex.py"
	check '[sleeps("napper") | select(.call == "clock_nanosleep").kind] | unique | is(["timer"])'
}

# Usage: as_on_hyperv ARGUMENT... Runs kwork with no events of the timer's vector or of IPIs. In its
# network namespace an IPI hands each packet to CPU 1, as a network card's interrupt would.
as_on_hyperv() {
	[ "$(uname -m)" = x86_64 ] || skip "on arm64, Hyper-V's interrupts are ordinary IRQs"
	echo 'Hyper-V clockevent' >device
	touch hide
	# shellcheck disable=SC2016
	HIDDEN='*@(local_timer|call_function)*' unshare --mount --net sh -ec '
		mkdir net && mount -t sysfs sysfs net && ip link set lo up
		echo 2 >net/class/net/lo/queues/rx-0/rps_cpus
		mount --bind device /sys/devices/system/clockevents/clockevent0/current_device
		LD_PRELOAD=$FIXTURES/libhidden-hooks.so exec "$@"' - "$ROOT/build/kwork" "$@"
}

# bats test_tags=full
@test "on Hyper-V a timeout is the timer's, not that of the task that it interrupted" {
	spinner bystander 0
	as_on_hyperv offcpu --json -o out -- taskset -c 0 "$LOAD" sleeps poll-timeout 10 5 >truth
	check '[sleeps("sleeper") | select(.call | test("poll")?)] | none(.[] | select(.waker_class == "task")),
		(total(.[] | select(.kind == "timer" and .idle).count) | within(7; 10))'
}

# bats test_tags=full,slow
@test "on Hyper-V the task that a packet interrupts is not its sender" {
	spinner bystander 1
	as_on_hyperv offcpu --json -o out -- taskset -c 0 "$LOAD" sleeps tcp 10 5 >truth
	check '[sleeps("sleeper") | select(.kind == "network")] | none(.[] | select(.waker_class == "task" and (.waker | test("^(waker|backlog_napi/)") | not))),
		(total(.[].count) | within(5; 10))'
}
