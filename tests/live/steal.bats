#!/usr/bin/env bats
# Steal time. A test cannot make the hypervisor steal, so it edits a copy of the kernel's BTF to give
# another field of struct rq the name of the steal counter.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: steal_is FIELD. The new name is longer, and overwrites the next string, which kwork does not use.
steal_is() {
	local name=prev_steal_time_rq
	LC_ALL=C sed -E "s/\\x00$name\\x00/\\x00${name^^}\\x00/; s/\\x00$1\\x00.{$((${#name} - ${#1}))}/\\x00$name\\x00/" \
		/sys/kernel/btf/vmlinux >btf
}

on_a_hypervisor() {
	kwork top -T 1ms --json >out
	grep -q '"steal_ns"' out || {
		check 'none(.cpus[], .tasks[] | select(has("stolen_ns")))'
		return 1
	}
}

# bats test_tags=guest
@test "time stolen during a slice is charged to the task that was running" {
	on_a_hypervisor || return 0
	steal_is nr_switches
	with_btf btf top --json -o out -- taskset -c 1 "$LOAD" spinners 2 200 >truth
	check --slurpfile truth truth '. as $result | .lost.switch_events as $lost | $truth | each(. as $task
		| total($result.tasks[] | select(.tid == $task.tid).stolen_ns) | within($task.slices - $lost; $task.slices + 2 * $lost))'
}

@test "stolen time is left out of a task's run time in every interval of a recording, and the CPU's parts still add up" {
	on_a_hypervisor || return 0
	steal_is clock_task
	spinner lone 1
	with_btf btf record -C 1 -I 200ms -T 1 -o stolen.kwork
	kwork top -i stolen.kwork -I 200ms --json >out
	check -s 'each(window as $window | (.cpus[0] | .task_ns + .softirq_ns + .irq_ns + .idle_ns | is($window)),
		(tasks("lone") | .stolen_ns / on_cpu | at_least(0.8)))'
	kwork top -i stolen.kwork --by cpu --json >out
	check '.cpus[0] as $cpu | .tasks[0] | (on_cpu | is($cpu.task_ns)), (.stolen_ns | at_least($cpu.task_ns * 0.8))'
	run -0 kwork top -i stolen.kwork
	has_line 'COUNT +STOLEN'
}
