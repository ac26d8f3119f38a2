#!/usr/bin/env bats
# The full screen on the running kernel. It samples only the tasks that the test names.

source "$BATS_TEST_DIRNAME/../screen.bash"

# Prints the tracepoints and perf events that the screen has programs on, one to a line.
attached() {
	sed -nE 's/^(tp_name|link_type):\s*//p' "/proc/$screen"/fdinfo/* 2>/dev/null
}

# Usage: has_attached WORD COUNT
has_attached() {
	[ "$(attached | grep -cx "$1")" = "$2" ]
}

# Usage: stale_load_is_dropped ARGUMENT... The refresh interval is a minute, so cccccc
# appears only if SIGCONT forces a refresh.
stale_load_is_dropped() {
	spinner bbbbbb 1
	local b=$!
	kill -STOP $b
	spinner cccccc 1
	local c=$!
	kill -STOP $c
	spinner aaaaaa 1
	local a=$!
	open_screen "$@" -d 60 -p $a,$b,$c
	shows aaaaaa
	term pipe-pane 'cat >frames'
	kill -STOP "$screen" $a
	kill -CONT $b
	sleep 0.5 # how long b runs, and kwork is stopped
	kill -KILL $b
	wait $b || true
	kill -CONT $c
	kill -CONT "$screen"
	shows cccccc '^Dropped [0-9.]+ m?s.*in the totals'
	is_hidden aaaaaa
	term pipe-pane
	grep -q cccccc frames
	run -1 grep bbb frames
	press t
	shows 'Totals of' aaaaaa bbbbbb cccccc
}

# bats test_tags=sanitized
@test "on the Tasks tab, what ran while kwork was stopped is in the totals but never shown as live" {
	stale_load_is_dropped top
}

# bats test_tags=threaded
@test "on the Profile tab, samples taken while kwork was stopped are in the totals but never shown as live" {
	stale_load_is_dropped profile --live -s comm,symbol
	shows '^Dropped .* and [0-9,]+ samples'
}

# bats test_tags=threaded
@test "plain kwork opens the screen, and each tab attaches only the hooks that it needs" {
	spinner hog 1
	open_screen
	shows '^\[1 Tasks\]' '^   0\[' ' hog$'
	has_attached sched_switch 1
	has_attached sched_wakeup 0
	press 3
	shows 'WAITS/S'
	eventually has_attached sched_switch 1
	eventually has_attached softirq_raise 1
	eventually has_attached sched_migrate_task 0
	press 4
	eventually has_attached softirq_raise 0
	eventually has_attached sched_migrate_task 1
	press 2
	eventually has_attached sched_wakeup 0
	eventually has_attached softirq_entry 1
	eventually has_attached perf 0
	press q
	has_ended 0
}

# Usage: move_to PATTERN. On a task's page, the lines above that one come and go with its sleeps.
move_to() {
	local downs
	is_selected "$1" && return
	read -ra downs < <(capture | awk -v pattern="$1" '$0 ~ pattern { exit } /^Wall time/ { on = 1 } on { printf "Down " } END { print "" }')
	press Home "${downs[@]}"
	false
}

# bats test_tags=sanitized
@test "Enter leads from a victim to its culprit and that task's profile, and w saves a recording" {
	spinner victim 1 nice -n 5
	victim=$!
	spinner hog 1
	HEIGHT=50 open_screen top -d 0.3 -p $victim,$!
	press 4
	shows ' victim +[0-9]+% hog'
	press / v i c Enter Enter
	shows "> victim:$victim\$" '% .* task +hog:' ' waits, ' '% +burn +load$'
	shows '^Wall time, in'
	eventually move_to 'task +hog:'
	selects 'task +hog:'
	press Enter
	shows "> victim:$victim > hog:" '% .* task +victim:' '% +burn +load$'
	press w
	shows '^Wrote .*\.kwork'
	kwork top -i ./*.kwork --json >out
	check '(total(tasks("hog").runtime_ns) | at_least(1e8)), (.lost.overlapping_windows | is(0))'
	kwork blame -i ./*.kwork --json >out
	check 'blamed(.victim.comm == "victim" and .name == "hog") | at_least(20)'
	press q
	has_ended 0
}

# bats test_tags=threaded
@test "Enter on a softirq profiles only that softirq" {
	background taskset -c 1 "$LOAD" udp 1000000000
	HEIGHT=80 open_screen top -d 0.3 -p $!
	press 2 / N E T _ R X Enter
	shows 'softirq .* NET_RX$'
	press Enter
	shows '^  CPU 1 .* runs' ' waits, ' '% +[a-z_0-9]*(udp|ip_|netif|backlog)[a-z_0-9]* +\[kernel'
	is_hidden udp_sendmsg
}

@test "a live profile decays, z turns that off, and it has a column for each event" {
	spinner first 1
	first=$!
	spinner second 0
	kill -STOP $!
	open_screen profile --live -d 0.3 -s comm -E 2 -e '{cpu-clock,page-faults}' -p $first,$!
	shows '\*cpu-clock +page-faults' '100.00% .*█.*first$'
	sleep 1 # the samples that will decay
	kill -STOP $first
	kill -CONT $!
	shows '^ +[1-4]?[0-9]\.[0-9]+% .* first$' '^ +[5-9][0-9]\.[0-9]+% .* second$'
	press z
	shows 'no decay' '100.00% .*second$'
	is_hidden first
}

@test "pausing keeps the frame, and the interval can be changed" {
	open_screen top -d 0.2
	shows 'Rates in the last' 'every 200 ms'
	press p
	shows PAUSED
	capture >paused
	sleep 0.6 # three refreshes
	capture | diff paused -
	press p d 3 0 0 m s Enter
	shows 'every 300 ms'
	press +
	shows 'every 600 ms'
	press d x Enter
	shows 'not a time'
}

# bats test_tags=threaded
@test "a stalled terminal delays neither collection nor keys" {
	open_screen top -d 0.1
	shows 'Rates in the last'
	press C-s
	"$LOAD" named meanwhile 500
	has_saved_it() {
		press w
		kwork top -i "$(find . -name '*.kwork' | sort | tail -n 1)" 2>/dev/null | grep -q meanwhile
	}
	eventually has_saved_it
	press 2 C-q
	shows '\[2 Work\]'
}

@test "a symbol file that never opens delays neither collection nor keys" {
	[ -z "${KWORK_GUEST:-}" ] || skip "a guest has no client for debuginfod"
	place=server/buildid/$(<"$FIXTURES/spinner.id")
	mkdir -p "$place"
	mkfifo "$place/debuginfo"
	background taskset -c 1 "$FIXTURES/stripped" 600000
	SETTINGS="DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=cache" open_screen profile --live --debuginfod -d 0.2 -p $!
	eventually is_blocked "$screen"
	shows '^Measuring'
	press 1
	shows 'Rates in the last' ' stripped$'
	press q
	has_ended 0
}

# bats test_tags=sanitized,slow
@test "the Off-CPU tab and a task's page measure its sleeps" {
	background "$LOAD" sleeps flock 100000 20
	open_screen top -d 0.3 -p $!
	press 6
	shows ' sleeper +[0-9]+% lock waker:'
	has_attached contention_begin 1
	press / sleeper Enter Home Enter
	shows '^Wall time, in' 'asleep (9[0-9]|100)%$' 'lock +flock +waker:[0-9]+$'
	press Escape 1
	eventually has_attached contention_begin 0
}

@test "the screen shows Python functions" {
	background /usr/bin/python3 "$ROOT/tests/fixtures/python/cases.py" shares 60
	WIDTH=120 open_screen profile --live -d 0.3 -p $!
	shows 'cases\.py.*\[\.\] spin'
}
