#!/usr/bin/env bats
# record --save-on and USR2. tests/unit/test_triggers.c has the rules for sleeps.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: record ARGUMENT... Records only the command, whose output goes to `truth`.
record() {
	kwork record --tree -I 0.1 "$@" >truth 2>err
	cat err
}

has_saves() {
	[ "$(grep -c ^Saved err)" -ge "$1" ]
}

# Usage: read_save REASON. There must be one save, with one line in the log. Its lines go to `out`.
read_save() {
	local saves=(out-*.kwork)
	save=${saves[0]}
	[ ${#saves[@]} = 1 ]
	[[ $save == out-????????T??????Z-$1.kwork ]]
	[ "$(grep -c "^Saved $save " err)" = 1 ]
	zcat "$save" >out
	check -s '.[-1].type | is("end")'
}

# Usage: save_now COUNT. Returns once the log has that many saves.
save_now() {
	kill -USR2 "$measuring"
	eventually has_saves "$1"
}

# bats test_tags=sanitized,full
@test "a save has the recording's own lines from before to after a sleep, whatever --min is" {
	record --min 5s --save-on 'sleeper:sleep>250ms' --save-before 0.4 --save-after 0.3 -- \
		sh -c "$LOAD bursts 100 10000 0; $LOAD sleeps flock 1 400; $LOAD bursts 80 10000 0"
	read_save sleep
	grep ": sleeper:$(jq .tid truth) of load slept for .* Finding: .* blocked on a file lock. Held by waker:$(jq .waker_tid truth)" err
	check -s --slurpfile truth truth '[.[] | select(.type == "window")] as $windows
		| (.[0].trigger | is("sleeper:sleep>250ms")),
		(events | select(.tid == $truth[0].tid and .state == "asleep")
			| (.end_ns - .start_ns | within(2.5e8; $truth[0].blocked_ns)),
			(.start_ns - $windows[0].start_ns | at_least(4e8)), (.start_ns - $windows[0].end_ns | within(0; 4e8)),
			($windows[-1].end_ns - .end_ns | at_least(3e8)))'
	zcat out.kwork | jq -cS 'select(.type == "window" or .type == "event")' >whole
	jq -cS 'select(.type == "window" or .type == "event")' out >part
	[ "$(grep -cxFf part whole)" = "$(wc -l <part)" ]
	[ "$(wc -l <part)" -lt "$(wc -l <whole)" ]
	kwork why -i "$save" >/dev/null 2>err
	[ ! -s err ]
}

@test "a wait names its culprit, even where -k and the interval would hide it" {
	spinner hog 0
	start_kwork record -I 100 -k irq --save-on 'victim:wait>1ms'
	taskset -c 0 "$LOAD" named victim 20
	stop_kwork TERM
	read_save wait
	grep "victim:wait>1ms: victim:[0-9]* waited for a CPU for .* Kept off the CPU by " err
	kwork blame -i "$save" -n victim --json >out
	check 'delay(.name == "hog") | at_least(1e6)'
}

@test "a run counts its time on a CPU, and a shorter one saves nothing" {
	record --save-on 'run>300ms' -- "$LOAD" bursts 2 1000 100000
	run -1 has_saves 1
	# The load's clock may include the interrupts on its CPU, which a run leaves out.
	record -f -I 100 --save-on 'run>300ms' -- "$LOAD" spin 370
	read_save run
	grep -E 'ran without a sleep for 3[5-9][0-9] ms from .* Finding: ' err
}

# bats test_tags=threaded
@test "a run and a sleep that never end are saved, once" {
	spinner hog 0
	start_kwork record -I 0.1 -p $! --save-on 'run>50ms' --save-on 'sleep>200ms' --save-after 0 --save-rest 0
	eventually has_saves 1
	eventually has_windows $(($(zcat out.kwork | grep -c '"type":"window"') + 4)) out.kwork
	kill -STOP "${started[0]}"
	eventually has_saves 2
	eventually has_windows $(($(zcat out.kwork | grep -c '"type":"window"') + 4)) out.kwork
	stop_kwork
	grep ^Saved err | cut -d' ' -f6- >saved
	[ "$(wc -l <saved)" = 2 ]
	grep '^run>50ms: hog:[0-9]* ran without a sleep for at least' saved
	grep '^sleep>200ms: hog:[0-9]* slept for at least .* stopped or frozen' saved
}

# bats test_tags=slow
@test "an idle worker saves nothing, however much the rest of its process sleeps on timers" {
	cat >pool.py <<-'EOF'
		import queue, threading, time
		jobs = queue.Queue()
		threading.Thread(target=lambda: [jobs.get() for _ in range(1000)], daemon=True).start()
		for turn in range(100):
		    if not 50 <= turn < 90: jobs.put(turn)
		    time.sleep(0.02)
	EOF
	kwork record --full --tree --save-on 'python*:sleep>500ms' -- /usr/bin/python3 pool.py 2>err
	run -1 has_saves 1
	kwork offcpu -i out.kwork --json >out
	check '[sleeps("python3") | select(.call == "futex").max_ns] | max | at_least(5e8)'
}

@test "a handler's runtime and latency" {
	kwork record --save-on 'net_rx:runtime>3ms' --save-on 'irq:runtime>10s' -- "$LOAD" udp-filtered 2 4000 2>err
	read_save runtime
	grep -E 'NET_RX \(softirq\) ran for [0-9.]+ ms' err
	check -s '[events | select(.name == "NET_RX" and .end_ns - .start_ns >= 4e6)] | length | at_least(2)'
	rm ./*.kwork
	kwork record --save-on 'flush_to_ldisc:latency>1us' -- "$LOAD" ptys 1 200 2>err
	read_save latency
	grep 'flush_to_ldisc (workqueue) was pending for' err
}

# bats test_tags=slow
@test "pressure is that of the cgroup, and the filter applies to waits" {
	make_cgroups
	mkdir "$cgroup/inner/calm"
	background "$KWORK" record -o calm.kwork --cgroup "$cgroup/inner/calm" --save-on 'pressure>30%' --save-on 'wait>1ms' 2>calm.err
	eventually grep -qs ^Measuring calm.err
	start_kwork record --cgroup "$cgroup" --save-on 'cpu:pressure>30%' --save-after 0
	for name in first second; do
		spinner $name 0 sh -c "echo \$\$ >$cgroup/inner/cgroup.procs; exec \"\$@\"" -
	done
	eventually has_saves 1
	kill "${started[0]}"
	wait "${started[0]}"
	rmdir "$cgroup/inner/calm"
	read_save pressure
	grep -E "cpu pressure in /kwork-test-$$ was [0-9]+% .* waiting for a CPU" err
	run -1 grep Saved calm.err
}

# bats test_tags=threaded
@test "USR2 saves at once with no --save-on, with the recording's rights, and outlasts --keep" {
	start_kwork record -I 0.05 --keep 0.4 --previous previous.kwork -p $$
	save_now 1
	read_save usr2
	[ "$(stat -c %a "$save")" = 600 ]
	first=$(jq -s 'map(select(.type == "window"))[-1].end_ns' out)
	has_expired() {
		kwork top -i out.kwork --json 2>/dev/null | jq -e ".start_ns > $first" >/dev/null
	}
	eventually has_expired
	chmod 640 out.kwork
	save_now 2
	stop_kwork
	kwork record -T 0.01 --keep 0.01 --previous previous.kwork
	zcat "$save" | cmp - out
	[ "$(stat -c %a out-*.kwork | sort | xargs)" = '600 640' ]
}

# bats test_tags=slow
@test "--keep-size merges no interval while a save is pending" {
	start_kwork record -I 0.05 --keep 100h --keep-size 20MB --save-on 'incident:run>5ms' --save-after 1
	eventually sh -c 'zcat out.kwork* 2>/dev/null | grep -q intervals.:[2-9]'
	"$LOAD" named incident 10
	eventually has_saves 1
	stop_kwork
	read_save run
	end_ns=$(jq -s 'map(select(.type == "window").end_ns) | max' out)
	zcat out.kwork >out
	check -s "map(select(.type == \"window\" and .end_ns <= $end_ns) | .intervals) | .[-5:] | is([1, 1, 1, 1, 1])"
}

@test "USR2 does not end a recorder that writes to a pipe" {
	# shellcheck disable=SC2016
	kwork record -o - -- sh -c 'kill -USR2 $PPID' 2>err | zcat >out
	grep 'USR2 saves nothing' err
	check -s '.[-1].type | is("end")'
}

# bats test_tags=slow
@test "a rest follows each save, and -T ends one that is pending" {
	record --save-on 'sleeper:sleep>100ms' --save-after 0 -- "$LOAD" sleeps flock 2 250
	read_save sleep
	rm ./*.kwork
	record --save-on 'sleeper:sleep>100ms' --save-after 0 --save-rest 0 -- \
		sh -c "for _ in 1 2; do $LOAD sleeps flock 1 200; $LOAD bursts 30 10000 0; done"
	[ "$(grep -c ^Saved err)" = 2 ]
	rm ./*.kwork
	record --save-on 'run>1ms' --save-after 1h -T 0.3 -- "$LOAD" spin 60000
	read_save run
}

# bats test_tags=sanitized
@test "the cap deletes the oldest saves of earlier runs too, and no other file" {
	start_kwork record -p $$
	for count in 1 2 3 4 5; do
		save_now $count
	done
	stop_kwork
	mapfile -t old < <(awk '/^Saved/ { print $2 }' err)
	like=out-20200101T00000
	ln "${old[0]}" linked
	mv "${old[1]}" "${like}1Z-renamed.kwork"
	cp "${old[2]}" "${like}2Z-copy.kwork"
	cp out.kwork "${like}3Z-usr2.kwork"
	ln -s "${old[4]}" "${like}4Z-usr2.kwork"
	mkfifo "${like}5Z-usr2.kwork"
	echo text >"${like}6Z-usr2.kwork"
	truncate -s 600K "$like"[1236]* "${old[0]}" "${old[@]:2}"
	touch -d 2020-01-01 "$like"[1236]* "${old[0]}"
	touch -d 2021-01-01 "${old[@]:2:2}"
	# shellcheck disable=SC2016
	kwork record -f --save-size 1MB -- sh -c 'kill -USR2 $PPID' 2>err
	grep 'Deleted 2 older saves' err
	ls "${old[0]}" "${old[4]}" "$like"{1Z-renamed,2Z-copy,{3,4,5,6}Z-usr2}.kwork "$(awk '/^Saved/ { print $2 }' err)"
	[ ! -e "${old[2]}" ]
	[ ! -e "${old[3]}" ]
}

# bats test_tags=sanitized
@test "on a full disk a save waits for room, and one that never gets it is an error" {
	make_small_disk 2m
	start_kwork record -I 0.1 -p $$ -o disk/out.kwork
	eventually has_windows 1 disk/out.kwork
	fill_disk
	"$LOAD" named incident 10
	kill -USR2 "$measuring"
	eventually grep -q 'a save waits for room' err
	rm disk/filler
	eventually has_saves 1
	kwork top -i disk/out-*.kwork --json >out
	check 'tasks("incident").runtime_ns | at_least(5e6)'
	fill_disk
	truncate -s -128K disk/filler
	kill -USR2 "$measuring"
	stop_kwork || status=$?
	[ "$status" = 1 ]
	grep 'cannot save, since the disk is full' err
	grep ^Wrote err
	[ "$(find disk -name 'out-*' | wc -l)" = 1 ]
}

# bats test_tags=slow
@test "a slow save does not delay the recording, and the exit waits for it" {
	background strace -f -o /dev/null -e trace=statfs -e inject=statfs:delay_enter=400000 \
		"$KWORK" record -I 0.1 -p $$ 2>err
	tracer=$!
	eventually has_windows 15 out.kwork
	recorder=$(pgrep -P $tracer)
	kill -USR2 "$recorder"
	eventually has_windows 25 out.kwork
	run -1 has_saves 1
	kill "$recorder"
	wait $tracer
	read_save usr2
	check -s 'map(select(.type == "window")) | length | at_least(15)'
}
