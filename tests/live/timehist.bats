#!/usr/bin/env bats
# Trace events against loads with known answers.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=guest,sanitized
@test "timehist --min 0 has exactly the events that report counts, in order of their ends" {
	kwork timehist --min 0 --json -o run.kwork -- \
		sh -c "$LOAD udp 2000; $LOAD ptys 10 10" >printed
	kwork report -i run.kwork --json >totals
	kwork timehist -i run.kwork --json >out
	diff <(grep -v '"summary"' printed) <(grep -v '"summary"' out)
	check -s --slurpfile report totals --argjson others "$(host_or_guest 100 0)" '
		(summary.lost | .events + .own_events | is(0)),
		([events | select(.name == "NET_RX")] | (length | within(2000; 2000 + $others)),
			(length | is($report[0] | runs("NET_RX"))), each(.latency_ns | at_least(1)),
			(total(.[].self_ns) | is($report[0] | total(work("NET_RX").runtime.self_ns)))),
		([events | select(.name == "flush_to_ldisc")] | (length | is(100)),
			(map(.end_ns - .start_ns) | max | is([$report[0] | work("flush_to_ldisc").runtime.max_ns] | max))),
		in_order'
}

# bats test_tags=sanitized
@test "dropped events are reported where they were dropped, and lost plus printed is the total" {
	kwork timehist -k softirq --min 0 --max-events 64 -o run.kwork -- "$LOAD" udp 100000
	kwork report -i run.kwork --json >totals
	kwork timehist -i run.kwork --json >out
	check -s --slurpfile report totals '
		total(.[] | select(.type == "lost").count) as $lost | ($lost | at_least(1000)),
		(summary.lost.events | is($lost)), in_order,
		([events] | length + $lost - ($report[0] | total(.work[].runtime.count)) | within(-8; 8))'
	run -0 kwork timehist -i run.kwork
	has_line '^\.\.\. [0-9,]+ events lost here'
	has_line ' --max-events'
}

@test "events that are still being dropped when the run ends are counted too" {
	background "$LOAD" udp 10000000
	kwork timehist -k softirq --min 0 --max-events 64 -T 0.3 -o run.kwork
	stop_started
	kwork report -i run.kwork --json >totals
	kwork timehist -i run.kwork --json >out
	check -s --slurpfile report totals '
		summary | .events + .lost.events - ($report[0] | total(.work[].runtime.count)) | at_least(-8)'
}

# bats test_tags=threaded
@test "a stalled output drops events to bound the memory, and counts them" {
	kwork timehist -k softirq -n NET_RX --min 0 --max-events 1000 --json -- \
		sh -c "for i in 1 2 3 4 5 6 7 8; do $LOAD udp 500; sleep 0.15; done; touch sent" |
		{ eventually test -e sent && cat; } >out
	check -s '(summary.lost.events | at_least(1000)), (summary | .events + .lost.events | at_least(4000))'
}

# bats test_tags=timing
@test "--min keeps the runs that reach it, and the kernel sends no others" {
	kwork timehist -n NET_RX --min 2ms --max-events 64 --json -- \
		sh -c "$LOAD udp 20000; $LOAD udp-filtered 10 2500" >out
	check -s --argjson most "$(host_or_guest 12 30)" '
		([events | select(.end_ns - .start_ns >= 2.5e6)] | length | within(10; $most)),
		([events] | each([.end_ns - .start_ns, .latency_ns] | max | at_least(2e6))),
		(summary.lost.events | is(0))'
}

# bats test_tags=timing,sanitized
@test "a task's long wait has blame that adds up, and the stack where it waited" {
	spinner hog 1
	spinner victim 1
	kwork timehist -t $! --min 500us -g -T 1 --json >out
	check -s '[events] | (length | at_least(5)),
		each(.latency_ns as $ns | (.comm | is("victim")), (total(.blame[].delay_ns) | is($ns)),
			($ns | at_least(5e5)), (.frames | length | within(1; 5))),
		(total(.[].blame[] | select(.name == "hog").delay_ns) / total(.[].latency_ns) | at_least(0.6))'
	run -0 kwork timehist -t $! --min 500us -T 1
	has_line " task +victim:$! = hog:[0-9]+ [0-9.]+ [mu]s"
}

# bats test_tags=full,sanitized
@test "-g drops the frames of tracing and dispatch before --max-stack applies" {
	kwork timehist -k softirq -n NET_RX --min 0 -g --max-stack 3 --json -- "$LOAD" udp 20 >out
	check -s '[events | [.frames[].name] | select(any(test("bh_enable|xmit|ip_finish")))]
		| (length | at_least(10)), each((length | is(3)), (any(test("bpf|trace|softirq")) | is(false)))'
	kwork timehist -k softirq -n NET_RX --min 0 -g --max-stack 40 --json -- "$LOAD" udp 20 >out
	check -s '[events | .frames | select(any(.name == "udp_sendmsg")) | map(select(.kernel | not))]
		| each(.[0].object | test("libc") | is(true))'
}

@test "with a command, -g reads no other task's user stack" {
	spinner other 1
	kwork timehist -k irq -C 1 --min 0 -g --max-stack 40 --json -- taskset -c 0 sleep 0.3 >out
	check -s '[events.frames] | (length | at_least(10)),
		(any(.[][]; .object // "" | endswith("/load")) | is(false))'
}

# Usage: count_on_terminal COMMAND. Runs it on a pty, and counts its flush_to_ldisc lines.
count_on_terminal() {
	script -qec "$1" /dev/null </dev/null | tee terminal | grep -c flush_to_ldisc || true
}

# bats test_tags=slow
@test "printing to a terminal causes no feedback loop of events, directly or through a pipe" {
	local events="$KWORK timehist -k all --min 0 -T 1"
	[ "$(count_on_terminal "$events")" -le 20 ]
	grep -q 'resulted from printing these lines' terminal
	[ "$(count_on_terminal "$events | cat | grep --line-buffered .")" -le 20 ]
	grep -q local_timer terminal
}

@test "events from another terminal are still printed" {
	[ "$(count_on_terminal "$KWORK timehist -k workqueue --min 0 -- $LOAD ptys 5 10")" -ge 50 ]
}

@test "events are printed during the run, and an empty result says why" {
	start_kwork timehist -n NET_RX --min 0
	"$LOAD" udp 1
	eventually grep -q 'softirq  *NET_RX' out
	stop_kwork
	run -0 --separate-stderr kwork timehist -k irq --min 10s -T 100ms
	has_line '0 events of 10.0 s or more'
	[[ $stderr =~ No\ event\ reached\ 10.0\ s ]]
}
