#!/usr/bin/env bats
# Tracepoints as events, against perf stat and against loads with known counts.

source "$BATS_TEST_DIRNAME/../helpers.bash"

WITH_TRACEFS=$ROOT/tests/bench/with-tracefs
WRITE=syscalls:sys_enter_write

# Usage: writes COUNT. Prints a command that makes that many writes.
writes() {
	echo "dd if=/dev/zero of=/dev/null bs=1 count=$1 status=none"
}

# Prints the counts in `stat`, which is from perf stat -x, as a JSON array.
perf_counts() {
	grep '^[0-9]' stat | cut -d, -f1 | jq -sc .
}

# bats test_tags=sanitized
@test "the counts of a list and a glob are those of perf stat" {
	events="$WRITE,sched:sched_process_fork,syscalls:sys_*_pipe2"
	job="$(writes 500); $(writes 30) | cat; $LOAD forks 7 >/dev/null"
	"$WITH_TRACEFS" perf stat -x, -o stat -e "$events" -- sh -c "$job"
	kwork profile -e "$events" --json -o out -- sh -c "$job"
	check --argjson perf "$(perf_counts)" '($perf | (length | is(4)), each(at_least(1))),
		(.profile.events | sort | is(["sched:sched_process_fork",
			"syscalls:sys_enter_pipe2", "syscalls:sys_enter_write", "syscalls:sys_exit_pipe2"])),
		([.profile.stacks[].samples] | transpose | map(add) | is($perf))'
}

@test "a perf on the same tracepoints still gets every hit, and so does kwork" {
	kwork profile -e "$WRITE,raw_syscalls:sys_enter" --json -o out -- \
		"$WITH_TRACEFS" perf stat -x, -o stat -e "$WRITE,raw_syscalls:sys_enter" -- sh -c "exec $(writes 5000)"
	check --argjson perf "$(perf_counts)" '($perf[0] | is(5000)), ($perf[1] | at_least(10000)),
		(samples(.comm == "dd") | is(5000)), (total(stacks | select(.comm == "dd").samples[1]) | within(10000; $perf[1]))'
}

# bats test_tags=guest
@test "a hit's stack is whole, and begins at the tracepoint or at the caller of the system call" {
	kwork profile -e net:net_dev_queue,syscalls:sys_enter_sendto --json -o out -- "$LOAD" udp 300
	check '([stacks | select(through("udp_sendmsg") and (through("net_rx_action") | not))]
			| (total(.[].samples[0]) | is(300)), each([.names[0], .names[-1], through("main")] | is(["__dev_queue_xmit", "_start", true]))),
		([stacks | select(.samples[1] > 0)]
			| (total(.[].samples[1]) | is(300)), each([(.names[0] | test("send")), .names[-1], through("do_syscall_64")] | is([true, "_start", false])))'
}

# bats test_tags=sanitized
@test "without call graphs, a row is the function that hit the tracepoint" {
	run -0 kwork profile -e sched:sched_process_fork,syscalls:sys_enter_write -n -s symbol -- sh -c "exec $(writes 25)"
	has_line '^ +100.00% +25 +\[\.\] _*(libc_)?write$'
	run -0 kwork profile -e sched:sched_process_fork -n -s symbol -- "$LOAD" forks 9
	has_line '^ +100.00% +9 +\[k\] kernel_clone$'
}

# bats test_tags=slow
@test "-c samples every Nth hit, and -F estimates the count from few samples" {
	kwork profile -e "$WRITE,syscalls:sys_exit_write/period=1/" -c 100 --json -o out -- taskset -c 1 sh -c "$(writes 1000)"
	check '[samples(true), weight(true), total(stacks.samples[1])] | is([10, 1000, 1000])'
	kwork profile -e $WRITE -F 10000 --json -o out -- sh -c "$(writes 300000)"
	check '(weight(true) | near(300000; 30)), (samples(true) | within(100; 150000))'
}

@test "a recording has the hits of -p beside a clock, and none of another process" {
	mkfifo go
	background sh -c "read -r _ <go; exec $(writes 700)"
	target=$!
	start_kwork record -p $target -e "{$WRITE,cpu-clock}" -o hits.kwork
	sh -c "$(writes 50)"
	echo >go
	wait $target
	stop_kwork
	kwork profile -i hits.kwork --json >out
	check '(.profile.events | is(["syscalls:sys_enter_write", "cpu-clock"])), (.profile.sampling | map(.period) | is([1, 1001001])),
		(samples(true) | is(700))'
}

@test "-C and -k keep the hits of their CPU and their context" {
	kwork profile -e $WRITE -C 1 --json -o out -- sh -c "taskset -c 0 $(writes 30); taskset -c 1 $(writes 200)"
	check 'samples(true) | is(200)'
	kwork profile -e net:netif_receive_skb,net:net_dev_queue -k softirq --name NET_RX --json -o out -- "$LOAD" udp 300
	check '(samples(true) | at_least(150)), ([stacks] | each(through("net_rx_action") | is(true)))'
}

# bats test_tags=slow,full
@test "tasks that preempt each other in the program lose no hit without saying so" {
	kwork profile -e $WRITE,raw_syscalls:sys_exit --json -o out -- taskset -c 1 sh -c \
		"for _ in \$(seq 40); do $(writes "$(host_or_guest 20000 500)" | sed 's/ status=none/ 2>\&-/') & done; wait"
	check --argjson made $((40 * $(host_or_guest 20000 500))) '(.lost.missed_samples + .lost.recursion) as $lost
		| (samples(true) | within($made - $lost; $made + 200)), (total(stacks.samples[1]) + $lost | at_least(2 * $made))'
}

@test "a wrong tracepoint is refused, with the nearest name" {
	refused 2 "unknown tracepoint 'sched:sched_swich'; the nearest is sched:sched_switch" kwork profile -e sched:sched_swich -- true
	refused 2 'the nearest is sched:sched_switch' kwork profile -e irq:sched_switch -- true
	refused 2 "unknown event 'sched_switch'; the nearest is sched:sched_switch" kwork record -e sched_switch -- true
	refused 2 "'syscalls:\*' matches [0-9]+ tracepoints, and at most 16" kwork profile -e 'syscalls:*' -- true
	refused 2 'with :u it would count nothing' kwork profile -e sched:sched_switch:u -- true
	refused 2 'listed twice' kwork profile -e "$WRITE,syscalls:sys_*_write" -- true
	refused 2 'at most 15 events' kwork record --off-cpu -e "$(printf 'cs,%.0s' {1..15})cs" -- true
}

@test "without access to tracefs, only system calls and globs are refused" {
	# Without CAP_SYS_ADMIN, kwork cannot make a mount of its own.
	limited=(unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/tracing && exec setpriv --bounding-set -sys_admin "$@"' - "$KWORK" profile)
	"${limited[@]}" -e sched:sched_process_fork --json -o out -- "$LOAD" forks 9
	check 'samples(true) | is(9)'
	refused 1 'no tracepoint sched:sched_swich' "${limited[@]}" -e sched:sched_swich -- true
	refused 1 "cannot read tracefs, which $WRITE needs" "${limited[@]}" -e $WRITE -- true
	refused 1 'cannot read tracefs' "${limited[@]}" -e 'sched:*fork' -- true
}
