#!/usr/bin/env bats
# Making recordings. tests/cli/files.bats reads them.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=full,sanitized,threaded
@test "record stores every kind of data, with exact counts, in a file of mode 600" {
	umask 000
	kwork record --blame --profile -I 200ms -- \
		sh -c "$LOAD udp 2000; $LOAD ptys 10 10; taskset -c 1 $LOAD spinners 2 200" >/dev/null
	[ "$(stat -c %a out.kwork)" = 600 ]
	zcat out.kwork >out
	check -s --arg host "$(uname -n)" --arg kernel "$(uname -r)" --argjson others "$(host_or_guest 100 0)" '
		(.[0] | [.schema, .type, .host, .kernel, .options[1]] | is([1, "header", $host, $kernel, "--blame"])),
		(.[-1].type | is("end")), ([events | select(.class == "task" and .blame)] | length | at_least(5)),
		(map(select(.type == "window")) | (length | at_least(2)),
			(total(.[] | runs("NET_RX")) | within(2000; 2000 + $others)),
			(total(.[] | any_work("flush_to_ldisc") | select(.queuer == "load").latency.count) | is(100)),
			(total(.[] | delay(.name == "load")) | at_least(1e8)),
			(total(.[] | samples(.comm == "load")) | at_least(20)))'
}

# bats test_tags=timing
@test "without blame, record still has the long waits of tasks" {
	kwork record -k sched -- taskset -c 1 "$LOAD" spinners 3 100 >/dev/null
	kwork timehist -i out.kwork -n load --json >out
	check -s '[events] | (length | at_least(5)), each((.latency_ns | at_least(1e6)), (.blame | is(null)))'
}

# Usage: same_as_live FORMATS ARGUMENT...
same_as_live() {
	local format
	for format in $1; do
		kwork "${@:2}" -f -o run.kwork --format "$format" -- \
			sh -c "$LOAD udp 2000; taskset -c 1 $LOAD spinners 2 20 >/dev/null" >live
		[ -s live ]
		kwork "${@:2}" -i run.kwork --format "$format" | cmp live -
	done
}

# bats test_tags=sanitized,slow
@test "a report from a recording equals the live report of the same run, in every format" {
	same_as_live "table perf csv json" top
	same_as_live "table json" top -C 1 --by cgroup
	same_as_live "table perf csv json" report -I 20ms
	same_as_live "table json" report -n 'net_*' --by name,cpu --hist -S
	same_as_live "table perf csv json" latency -k all
	same_as_live "table csv json" blame
	same_as_live "table perf csv json" timehist -k all --min 20us -g
	same_as_live "table csv json folded pprof html" profile -g -s comm,context,symbol
}

@test "an existing file is replaced only with -f, and then has mode 600" {
	echo precious >out.kwork
	chmod 666 out.kwork
	refused 1 'out.kwork exists.* -f' kwork record -T 10ms
	refused 1 'out.kwork exists.* -f' kwork top -T 10ms -o out.kwork
	[ "$(cat out.kwork)" = precious ]
	kwork -f record -T 10ms
	[ "$(stat -c %a out.kwork)" = 600 ]
	refused 1 'also being read' kwork record -f -i out.kwork
	kwork top -i out.kwork
}

@test "a recording opens while it is being written, and after kill -9" {
	start_kwork record -I 100ms
	"$LOAD" udp 1000
	eventually has_windows $(($(zcat out.kwork | grep -c '"window"') + 2)) out.kwork
	run -0 --separate-stderr kwork report -i out.kwork
	[[ $stderr =~ ends\ early ]]
	stop_kwork KILL || true
	kwork report -i out.kwork --json >out
	check '(runs("NET_RX") | at_least(1000)), (.lost.cut_files | is(1))'
}

@test "a recording passes through a pipe" {
	kwork record -o - -- sh -c "echo noise; $LOAD udp 500" | kwork report -i - --json >out
	check 'runs("NET_RX") | at_least(500)'
}

# Each name queues one item and so takes one of 768 rows. Round a makes rows scarce, which starts the
# sweeps. Round b's rows must be freed too, although freeing a's has ended the shortage by then.
# The sleeps follow kwork's timers: it sweeps every 0.5 s, and frees a row after 1 s and three sweeps.
# bats test_tags=full,sanitized,slow
@test "the rows of exited queuers are reused for new ones, with the right names" {
	start_kwork record --blame --max-work 1024 -I 1h -o run.kwork
	sleep 0.5
	taskset -c 1 "$LOAD" queuers a 520 0
	sleep 0.2
	taskset -c 1 "$LOAD" queuers b 130 0
	sleep 5.5
	taskset -c 1 "$LOAD" queuers c 650 0
	stop_kwork
	kwork report -i run.kwork --by name,queuer --json >out
	check '(.lost | .queuers + .work_table | is(0)), none(any_work("[unknown]")),
		([work("flush_to_ldisc") | select(.queuer // "" | test("^[abc][0-9]+$"))] | (length | is(1300)), each(.runtime.count | is(1)))'
}

# bats test_tags=slow
@test "work that ran during a long wait keeps its name while other rows are reclaimed" {
	spinner victim 1 chrt --idle 0
	victim=$!
	start_kwork record --blame -p $victim --max-work 192 -o run.kwork
	spinner hog 1 nice -n -10
	sleep 0.3 # the wait is this old when the work runs
	(printf refresher >/proc/self/comm && refresh_stats 20)
	taskset -c 0 "$LOAD" queuers q 400 10000
	kill $!
	gets_cpu $victim
	stop_kwork
	kwork blame -i run.kwork --json >blamed
	kwork report -i run.kwork -C 1 --json >out
	check --slurpfile blamed blamed 'total(work("refresh_vm_stats").cpu_ns) as $ran
		| $blamed[0] | delay(.name == "refresh_vm_stats") | near($ran; 5)'
}

@test "too many queuers do not crowd work functions out of the table" {
	ln -s "$LOAD" load
	for name in {1..30}; do ln -s load "queuer$name"; done
	kwork record --max-work 48 -- sh -c "for i in \$(seq 30); do ./queuer\$i ptys 1 20; done"
	kwork report -i out.kwork --by name,queuer --json >out
	check '(.lost.queuers | at_least(1)), (runs("flush_to_ldisc") | is(600))'
}

# bats test_tags=timing
@test "a function that takes twice as long comes first in diff, with the right delta" {
	hertz=$(host_or_guest 4000 499) # an emulator misses samples at the default rate
	kwork profile -F "$hertz" -o before.kwork -- "$LOAD" two-parts 300 300
	kwork profile -F "$hertz" -o after.kwork -- "$LOAD" two-parts 300 600
	kwork diff before.kwork after.kwork --json >out
	check '(.scale | is(1)), (.profile[0] | (.name | is("second_part")), (.delta_ns | near(3e8; 15)))'
}
