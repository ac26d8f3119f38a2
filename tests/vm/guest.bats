#!/usr/bin/env bats
# Tests that change the system or need its devices, and so run only in a guest.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats file_tags=full

teardown() {
	stop_started
	echo 0 >/proc/sys/kernel/kptr_restrict
	echo 32768 >/proc/sys/kernel/pid_max
}

has_irq_threads() {
	if grep -qE 'PREEMPT_RT|threadirqs' /proc/version /proc/cmdline; then echo true; else echo false; fi
}

needs_pc() {
	[ "$(uname -m)" = x86_64 ] || skip "only the x86 guest has this device"
}

@test "work functions keep their names when kernel symbols are hidden" {
	echo 2 >/proc/sys/kernel/kptr_restrict
	kwork report --json -- bash -c 'refresh_stats 10' >out
	check '(runs("refresh_vm_stats") | is(20)), ([work("refresh_vm_stats").queue] | unique | is(["events"]))'
}

@test "tasks that reuse a pid stay apart" {
	echo 400 >/proc/sys/kernel/pid_max
	kwork top --json -o out -- "$LOAD" forks 500
	check '[tasks("short-lived").tid] | (length | is(501)), (unique | length | within(1; 400))'
}

# bats test_tags=exact
@test "work that an interrupt handler queues has that handler as its queuer" {
	needs_pc
	kwork report -k irq,workqueue --by name,queuer --json -- "$LOAD" serial-loop /dev/ttyS1 50 >out
	check --argjson threads "$(has_irq_threads)" '([work("flush_to_ldisc") | [.queuer, .queuer_class, .runtime.count]]
		| is([if $threads then ["irq/3-ttyS1", "task", 50] else ["ttyS1", "irq", 50] end])),
		([any_work("irq/3-ttyS1") | [.class, .id, .runtime.count >= 50, .cpu_ns > 0]] | is(if $threads then [["irq", 3, true, true]] else [] end))'
}

@test "an IRQ's thread is listed with its IRQ number in top, and in a report from a recording" {
	needs_pc
	[ "$(has_irq_threads)" = true ] || return 0
	run -0 kwork top -E 0 --format table -o run.kwork -- "$LOAD" serial-loop /dev/ttyS1 50
	has_line ' 3 +[0-9]+  task +irq/3-ttyS1$'
	has_line ' 3 +-  irq +ttyS1$'
	run -0 kwork report -i run.kwork
	has_line ' 3  irq +irq/3-ttyS1$'
}

# bats test_tags=guest
@test "an IRQ number that is reused by another device has a row for each" {
	needs_pc
	kwork report -k irq --by name --json -- sh -c \
		"for port in 1 3 1 3; do $LOAD serial-loop /dev/ttyS\$port 20; done" >out
	check '[.work[] | select(.id == 3 and (.name | startswith("ttyS")))]
		| group_by(.name) | (map(.[0].name) | is(["ttyS1", "ttyS3"])), each(total(.[].runtime.count) | at_least(40))'
}

# bats test_tags=guest
@test "a work function keeps its name after its module is unloaded" {
	head -c 100000 /dev/zero >disk
	kwork report --json -- bash -c "insmod $ROOT/build/guests/loop-\$(uname -r).ko && losetup /dev/loop0 disk &&
		cat /dev/loop0 >/dev/null; losetup -d /dev/loop0; eventually rmmod loop" >out
	[ ! -e /sys/module/loop ]
	check 'runs("loop_rootcg_workfn") | at_least(1)'
}

# Usage: use_loop MODULE NUMBER. Loads the module, reads from that device, and unloads the module.
use_loop() {
	head -c 100000 /dev/zero >disk
	insmod "$1"
	losetup "/dev/loop$2" disk
	cat "/dev/loop$2" >/dev/null
	losetup -d "/dev/loop$2"
	eventually rmmod loop
}

@test "a work function at the address of an unloaded one has its own name" {
	cp "$ROOT/build/guests/loop-$(uname -r).ko" loop.ko
	sed 's/rootcg_workfn/others_workfn/g; s/~Module signature/~Module unsigned /' loop.ko >renamed.ko
	taskset -pc 0 $BASHPID
	start_kwork report --by name --json
	use_loop loop.ko 0
	use_loop renamed.ko 0
	stop_kwork
	check 'runs("loop_rootcg_workfn", "loop_others_workfn") | at_least(1)'
}

@test "a workqueue at the address of a destroyed one has its own name" {
	taskset -pc 0 $BASHPID
	start_kwork report --json
	for device in {0..7}; do use_loop "$ROOT/build/guests/loop-$(uname -r).ko" "$device"; done
	stop_kwork
	check '[work("loop_rootcg_workfn").queue] | unique | is([range(8) | "loop\(.)"])'
}

# bats test_tags=guest
@test "handlers on a shared line have a row each" {
	needs_pc
	interrupts() {
		awk '/pciehp/ { print $2 + $3 }' /proc/interrupts
	}
	has_more_than() {
		(($(interrupts) > $1))
	}
	start_kwork report -k irq --by name --json
	for light in 1 0 1 0; do
		before=$(interrupts)
		echo $light >/sys/bus/pci/slots/1/attention
		eventually has_more_than "$before"
	done
	stop_kwork
	# A handler that is forced into a thread leaves a stub, which takes every interrupt.
	forced=$(cat /proc/[0-9]*/comm | grep -c '^irq/.*-PCIe PME' || true)
	check --argjson forced "$forced" '[work("pciehp"), work("PCIe PME")]
		| (map(.id) | (length | is(2)), (unique | length | is(1))),
		each(.runtime.count | is(4)), (map(.runtime.handled) | is([4, if $forced > 0 then 4 else 0 end]))'
}

@test "a task that a real-time spinner starves is shown as still waiting" {
	spinner starved 1
	start_kwork latency -p $! --json
	spinner hog 1 chrt -f 1
	# The kernel lets it run now and then, so look more than once.
	is_waiting() {
		read_kwork && check -s '[.[].tasks[].waiting_ns] | max | at_least(1e8)'
	}
	eventually is_waiting
}

@test "the delay that a cgroup's memory.high imposes is a sleep for memory" {
	local limited=/sys/fs/cgroup/limited
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $limited
	echo 1M >$limited/memory.high
	kwork offcpu --json -o out -- sh -c "echo 0 >$limited/cgroup.procs; exec timeout 4 $LOAD sleeps memory 100 1" || true
	eventually rmdir $limited 2>/dev/null
	check '(tasks("sleeper") | .lifetime_ns as $lifetime | parts | near($lifetime; 1)),
		(total(sleeps("sleeper") | select(.kind == "memory").total_ns) | at_least(1e9)),
		(total(sleeps("sleeper") | select(.kind == "fault").total_ns) | within(0; 1e8))'
}
