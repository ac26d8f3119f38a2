#!/usr/bin/env bats
# CPUs that go offline and online, which only a guest may do. The sleeps give kwork a second to reopen
# its perf events, of which it shows no sign.

source "$BATS_TEST_DIRNAME/../helpers.bash"

LAST=$(awk -F '[-,]' '{ print $NF }' /sys/devices/system/cpu/online)
SWITCH=/sys/devices/system/cpu/cpu$LAST/online

teardown() {
	stop_started
	echo 1 >"$SWITCH"
}

# Usage: across_hotplug ARGUMENT... 500 packets go before, while and after the last CPU is away.
across_hotplug() {
	kwork "$@" -- sh -c "taskset -c $LAST $LOAD udp 500; echo 0 >$SWITCH; $LOAD udp 500; echo 1 >$SWITCH
		sleep 1; taskset -c $LAST $LOAD udp 500; taskset -c $LAST $LOAD spinners 2 100 >/dev/null"
}

# bats test_tags=guest
@test "a profile samples a CPU again when it comes back" {
	kwork profile -e page-faults -c 1 -s cpu --json -o out -- sh -c \
		"echo 0 >$SWITCH; echo 1 >$SWITCH; sleep 1; taskset -c $LAST $LOAD fault-paths 8 0" >/dev/null
	check --argjson cpu "$LAST" '(samples(.names[0] == "touch" and .cpu == $cpu) | is(256)), (.lost.cpu_changes | is(2))'
}

# bats test_tags=guest
@test "top keeps exact counts and sums across CPU hotplug, and reports the changes" {
	across_hotplug top --json >out
	check '(runs("NET_RX") | is(1500)), (.lost | [.cpu_changes, .unpaired, .negative_time] | is([2, 0, 0])),
		(window as $window | .cpus | each(.task_ns + .softirq_ns + .irq_ns + .idle_ns | is($window)))'
}

@test "report, latency, blame, timehist and record keep exact counts across CPU hotplug" {
	across_hotplug report -I 200ms --json >out
	check -s 'map(runs("NET_RX")) | add | is(1500)'
	across_hotplug latency -k all --json >out
	check 'total(work("NET_RX").latency.count) | is(1500)'
	across_hotplug blame --json >out
	check 'adds_up, (blamed(.class == "unknown") | within(0; 1))'
	across_hotplug timehist --min 0 -n NET_RX -g --max-stack 40 --json >out
	check -s '[events] | (length | is(1500)), (.[-1] | any(.frames[]; .name == "load_udp") | is(true))'
	across_hotplug record --profile --blame -F 200
	kwork report -i out.kwork --json >out
	check 'runs("NET_RX") | is(1500)'
	kwork profile -i out.kwork -C "$LAST" --json >out
	check 'samples(through("burn")) | at_least(10)'
}

@test "a CPU that is offline at the start is measured once it is online" {
	echo 0 >"$SWITCH"
	refused 2 "no CPU $LAST is online" kwork top -C "$LAST"
	kwork record --profile -F 200 -- sh -c "echo 1 >$SWITCH; sleep 1; taskset -c $LAST $LOAD named late 300"
	kwork profile -i out.kwork -C "$LAST" --json >out
	check 'samples(.comm == "late" and through("burn")) | at_least(20)'
	kwork top -i out.kwork --json >out
	check '(total(tasks("late").runtime_ns) | at_least(2.5e8)), (.cpus | each(.task_ns + .irq_ns + .softirq_ns | at_least(1e7)))'
}

@test "profiles start and end while a CPU comes and goes without pause" {
	background sh -c "while :; do echo 0 >$SWITCH; echo 1 >$SWITCH; done"
	for _ in 1 2 3 4; do
		kwork profile -F 200 --json -- "$LOAD" spin 500 >out
		check '.lost.cpu_changes | at_least(1)'
	done
}
