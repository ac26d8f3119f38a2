#!/usr/bin/env bats
# Profiles of the whole system, which read every process's stack and so run only in a guest.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats file_tags=full

teardown() {
	stop_started
	remove_cgroups
	echo 0 >/proc/sys/kernel/kptr_restrict
}

# bats test_tags=guest
@test "a system-wide profile has processes that started before it, idle time, and work by name" {
	background taskset -c 1 "$FIXTURES/spinner" 600000
	eventually grep -qs spinner "/proc/$!/comm"
	kwork profile -a -F 500 -s context,cpu --json -o out -- sh -c "sleep 0.5; $LOAD pty-flood 2000 1024"
	check '([stacks | select(.leaf.name == "hot_loop")] | each([.cpu, .comm] | is([1, "spinner"]))),
		([stacks | select(.context == "idle")] | each(.pid | is(0))),
		(samples(.context == "workqueue:flush_to_ldisc" and through("flush_to_ldisc")) | at_least(1)),
		([stacks | select(through("flush_to_ldisc"))] | each(.context | test("^(workqueue|softirq):") | is(true)))'
}

@test "kernel frames have names, and no addresses, when kernel symbols are hidden" {
	echo 2 >/proc/sys/kernel/kptr_restrict
	kwork profile -F 500 --json -o out -- "$LOAD" udp 5000
	check 'samples(through("net_rx_action")) | at_least(1)'
	run -1 grep ffff out
}

@test "--cgroup alone finds the mappings of its running tasks" {
	make_cgroups
	background "$FIXTURES/spinner" 600000
	echo $! >"$cgroup/inner/cgroup.procs"
	eventually grep -qs spinner "/proc/$!/comm"
	kwork profile --cgroup "$cgroup" -F 500 -T 0.5 --json >out
	check '([stacks.comm] | unique | is(["spinner"])), (share(through("hot_loop")) | at_least(50))'
}

@test "a machine with no counters says so" {
	[ "$(uname -m)" = x86_64 ] || return 0
	refused 1 'no counter that can sample cycles; use -e cpu-clock' kwork profile -e cycles -T 1
	refused 2 'cpu-clock cannot sample a hard IRQ' kwork profile -k irq -T 1
}
