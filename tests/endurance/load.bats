#!/usr/bin/env bats
# Heavy runs of a few minutes.

source "$BATS_TEST_DIRNAME/../helpers.bash"

count_of() {
	PATH=$PATH:/usr/sbin bpftool --json "$1" show | jq length
}

bpf_objects_are() {
	[ "$(count_of prog) $(count_of map) $(count_of link)" = "$1" ]
}

# An orphan that has ended stays until init reaps it.
has_gone() {
	! grep -qsx "$1" /proc/[0-9]*/comm
}

# Each thread wakes at least three times, since some kernels lose a few scheduler events a second.
@test "20,000 threads that exist at the start each have a row" {
	background "$LOAD" dozers 20000 700
	eventually grep -qs '^Threads:.20001' "/proc/$!/status"
	kwork top -p $! -T 2.5 --json >out
	check '(.tasks | length | is(20000)), (.lost.task_table | is(0))'
	kwork latency -p $! -T 2.5 --json >out
	check '(.tasks | length | is(20000)), (.tasks | each(.latency.count | at_least(1)))'
}

@test "20,000 threads that start later overflow the table, which is reported, and no time is lost" {
	kwork top --json -T 4 -- "$LOAD" dozers 20000 1000 >out
	check '(.lost.task_table | at_least(1)), (total(.tasks[] | on_cpu) - total(.cpus[].task_ns) | within(-2e7; 2e7))'
}

@test "kwork keeps its totals while it is stopped for a minute" {
	start_kwork top -I 1 --json
	before=$(net_rx)
	kill -STOP "$measuring"
	for _ in {1..20}; do
		"$LOAD" udp 100000
		"$LOAD" forks 1500 >/dev/null
		sleep 2.5
	done
	kill -CONT "$measuring"
	kernel=$(($(net_rx) - before))
	stop_kwork
	check -s --argjson kernel "$kernel" '(map(runs("NET_RX")) | add | within($kernel - 20; $kernel + 100)),
		(map(total(.tasks[] | on_cpu) - total(.cpus[].task_ns)) | add | within(-2e7; 2e7)),
		(map(.lost.task_table) | add | at_least(1))'
}

@test "500 starts and kills at random moments leave no program, map or child, and no warning" {
	before="$(count_of prog) $(count_of map) $(count_of link)"
	warnings=$(dmesg | grep -cE 'WARNING:|BUG:|Oops' || true)
	commands=(top report 'latency -k all' blame 'timehist -g' 'profile -g' 'record -f --profile --blame')
	signals=(KILL TERM INT)
	cp "$LOAD" doomed-child
	RANDOM=1
	for ((round = 0; round < 500; round++)); do
		# shellcheck disable=SC2086
		env --default-signal "$KWORK" ${commands[RANDOM % 7]} -- ./doomed-child udp 1000000000 &>/dev/null 3>&- &
		sleep "0.$(printf %03d $((RANDOM % 400)))"
		kill "-${signals[RANDOM % 3]}" $!
		wait $! || true
	done
	eventually bpf_objects_are "$before"
	eventually has_gone doomed-child
	[ "$(dmesg | grep -cE 'WARNING:|BUG:|Oops')" = "$warnings" ]
}

@test "if kwork is killed just after its fork, the command does not run" {
	background strace -f -o calls -e trace=prctl -e inject=prctl:delay_enter=3s "$KWORK" report -- touch ran
	eventually grep -qs PDEATHSIG calls
	child=$(awk '{ print $1 }' calls)
	kill -KILL "$(awk '/^PPid/ { print $2 }' "/proc/$child/status")"
	wait $! || true
	[ ! -e ran ]
}

@test "a debug file that is repeatedly truncated and rewritten crashes no report" {
	cp "$FIXTURES/linked-static" .
	background bash -c "while :; do cat $FIXTURES/static.debug >static.debug; done"
	for _ in {1..100}; do
		kwork profile -s srcline -I 10ms --json -- ./linked-static 100 >out
		check -s 'map(samples(true)) | add | at_least(20)'
	done
}
