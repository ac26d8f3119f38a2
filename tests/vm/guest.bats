#!/usr/bin/env bats
# Tests that change the system or need its devices, and so run only in a guest.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats file_tags=exact

teardown() {
	stop_started
	echo 0 >/proc/sys/kernel/kptr_restrict
	echo 32768 >/proc/sys/kernel/pid_max
}

needs_pc() {
	[ "$(uname -m)" = x86_64 ] || skip "only the x86 guest has this device"
}

@test "work functions keep their names when kernel symbols are hidden" {
	echo 2 >/proc/sys/kernel/kptr_restrict
	kwork report --json -- bash -c 'refresh_stats 10' >out
	check 'runs("refresh_vm_stats") | is(20)'
}

@test "tasks that reuse a pid stay apart" {
	echo 400 >/proc/sys/kernel/pid_max
	kwork top --json -o out -- "$LOAD" forks 500
	check '[tasks("short-lived").tid] | (length | is(501)), (unique | length | within(1; 400))'
}

@test "work that an interrupt handler queues is put down to it" {
	needs_pc
	kwork report --by name,queuer --json -- "$LOAD" serial-loop /dev/ttyS1 50 >out
	# On PREEMPT_RT the handler runs in a thread.
	check --arg kernel "$(uname -r)" '[work("flush_to_ldisc") | [.queuer, .queuer_class, .runtime.count]]
		| is([if $kernel | test("-rt") then ["irq/3-ttyS1", "task", 50] else ["ttyS1", "irq", 50] end])'
}

@test "handlers on a shared line have a row each" {
	needs_pc
	kwork report -k irq --by name --json -- sh -c \
		'for light in 1 0 1 0; do echo $light >/sys/bus/pci/slots/1/attention; sleep 0.1; done' >out
	check '[work("pciehp"), work("PCIe PME")] | (map(.id) | (length | is(2)), (unique | length | is(1))),
		each(.runtime.count | is(4))'
}

@test "a task that a real-time spinner starves is shown as still waiting" {
	spinner starved 1
	start_kwork latency -p $! --json
	spinner hog 1 chrt -f 1
	# The kernel lets it run now and then, so look more than once.
	for look in 1 2 3; do
		sleep 0.2
		kill -USR1 "$measuring"
		eventually has_lines "$look" out
	done
	check -s '[.[].tasks[].waiting_ns] | max | at_least(1e8)'
}
