#!/usr/bin/env bats
# Tracepoints of the whole system, and those that fire inside interrupts, locks and the unwinder.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats file_tags=full

# The requests that the loop device has completed, of every kind.
requests() {
	awk '{ print $1 + $5 + $12 + $16 }' /sys/block/loop0/stat
}

@test "block_rq_issue counts the requests that the disk counts" {
	dd if=/dev/zero of=image bs=1M count=1
	insmod "$ROOT/build/guests/loop-$(uname -r).ko"
	losetup /dev/loop0 image
	before=$(requests)
	kwork profile -a -e block:block_rq_issue --json -o out -- dd if=/dev/loop0 of=/dev/null bs=4k count=50 iflag=direct
	made=$(($(requests) - before))
	losetup -d /dev/loop0
	eventually rmmod loop
	check --argjson made $made '(samples(true) | at_least(50), is($made)), ([stacks] | each(.names[0] | is("blk_mq_start_request")))'
}

@test "a tracepoint that fires inside the program of another is counted" {
	kwork profile -e timer:hrtimer_expire_entry,syscalls:sys_enter_write,raw_syscalls:sys_enter --json -o out -- \
		dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none
	check '(.lost.recursion | is(0)), (total(stacks.samples[1]) | is(5000)),
		("on_hit_2", "on_system_call") as $program | samples(any(.names[]; test("^bpf_prog_.*_\($program)$"))) | at_least(1)'
}

@test "a hit that interrupts its own program is reported as lost" {
	[[ $(uname -v) != *PREEMPT_RT* ]] || skip 'softirqs interrupt nothing on PREEMPT_RT'
	kwork profile -e kmem:kmem_cache_free --json -o out -- sh -c "$LOAD udp 3000; $LOAD forks 100" >/dev/null
	check '(samples(true) | at_least(3000)), (.lost.recursion | at_least(1))'
}

@test "the tracepoints of locks, faults and switches can be sampled beside a clock" {
	kwork profile -a -F 200 -e 'cpu-clock,lock:contention_*/period=1/,sched:sched_switch/period=1/,mmap_lock:*/period=1/' \
		--json -o out -- sh -c "$LOAD sleepers 8 50 & $LOAD forks 50; wait"
	check '(samples(true) | at_least(1)), ((.profile.events | index("sched:sched_switch")) as $switch
		| total(stacks | select(.comm != "kwork").samples[$switch]) | at_least(400))'
}

@test "a kprobe in tracefs is refused" {
	refused 2 'kprobes:mine is a kprobe' unshare --mount sh -c "mount -t tracefs none /sys/kernel/tracing &&
		echo 'p:mine vfs_read' >/sys/kernel/tracing/kprobe_events && exec $KWORK profile -e kprobes:mine -- true"
}

@test "a tracepoint is recorded beside everything else, in a PID namespace" {
	unshare --pid --fork --mount-proc "$KWORK" record --full --wakers -e sched:sched_process_fork,syscalls:sys_enter_wait4,cpu-clock \
		-o all.kwork -- "$LOAD" forks 20
	kwork profile -i all.kwork --json >out
	check 'samples(through("load_forks")) | is(20)'
}
