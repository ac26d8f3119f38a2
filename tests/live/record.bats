#!/usr/bin/env bats
# Making recordings. tests/cli/files.bats reads them.

source "$BATS_TEST_DIRNAME/../helpers.bash"

has_windows() {
	[ "$(zcat "$2" 2>/dev/null | grep -c '"type":"window"')" -ge "$1" ]
}

# bats test_tags=exact,sanitized
@test "record holds every kind of data, with exact counts, in a file that only its owner reads" {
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

# bats test_tags=sanitized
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

@test "an existing file is never lost without -f, and is private with it" {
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

@test "a file that is being written opens, and so does each interval after kill -9" {
	start_kwork record -I 100ms
	"$LOAD" udp 1000
	eventually has_windows $(($(zcat out.kwork | grep -c '"window"') + 2)) out.kwork
	run -0 --separate-stderr kwork report -i out.kwork
	[[ $stderr =~ ends\ early ]]
	stop_kwork KILL || true
	kwork report -i out.kwork --json >out
	check '(runs("NET_RX") | at_least(1000)), (.lost.cut_files | is(1))'
}

@test "a full disk ends it with the cause, and what fitted opens" {
	mkdir small
	run -1 unshare --mount sh -c "mount -t tmpfs -o size=16k tmpfs small &&
		$KWORK record -I 10ms -T 60 -o small/out.kwork; status=\$?; cp small/out.kwork .; exit \$status"
	has_line 'No space left on device'
	kwork top -i out.kwork --json >out
	check '(window | at_least(2e7)), (.lost.cut_files | is(1))'
}

# bats test_tags=sanitized
@test "--keep holds about the last TIME, whole, and leaves no other file" {
	kwork record -I 20ms --keep 400ms -T 2 -- sh -c "$LOAD udp 5000; sleep 9"
	[ "$(ls -A)" = out.kwork ]
	[ "$(stat -c %a out.kwork)" = 600 ]
	kwork top -i out.kwork --json >out
	check '(window | within(4e8; 1e9)), (.length_ns | is(null)), (.lost.cut_files | is(0)),
		(runs("NET_RX") | within(0; 1000))'
}

@test "sums that a reader may jump to stay right as --keep drops what is before them" {
	kwork record -I 5ms --keep 1s -T 3 -- "$LOAD" udp 1000000000
	zcat out.kwork | grep -q '"rollup"'
	kwork top -i out.kwork --json | cmp - <(zcat out.kwork | kwork top -i - --json)
}

@test "a recording passes through a pipe" {
	kwork record -o - -- sh -c "echo noise; $LOAD udp 500" | kwork report -i - --json >out
	check 'runs("NET_RX") | at_least(500)'
}

@test "queuers without end do not crowd work out of the table" {
	ln -s "$LOAD" load
	for name in {1..30}; do ln -s load "queuer$name"; done
	kwork record --max-work 48 -- sh -c "for i in \$(seq 30); do ./queuer\$i ptys 1 20; done"
	kwork report -i out.kwork --by name,queuer --json >out
	check '(.lost.queuers | at_least(1)), (runs("flush_to_ldisc") | is(600))'
}

# bats test_tags=timing
@test "a workload made twice as heavy in one function puts it first in diff, with its delta" {
	kwork profile -o before.kwork -- "$LOAD" two-parts 300 300
	kwork profile -o after.kwork -- "$LOAD" two-parts 300 600
	kwork diff before.kwork after.kwork --json >out
	check '(.scale | is(1)), (.profile[0] | (.name | is("second_part")), (.delta_ns | near(3e8; 15)))'
}
