#!/usr/bin/env bats
# A recorder that is left on: --keep, --previous, and disks that are full or slow.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: holds NAME FILE. Whether the recording has a task of that name.
holds() {
	kwork top -i "$2" -n "$1" --json 2>/dev/null | grep -q "\"comm\":\"$1\""
}

# Runs a task of that name, and waits until the recording has it.
mark() {
	"$LOAD" named "$1" 5
	eventually holds "$@"
}

has_segments() {
	compgen -G "$1.????????.[0-9]*" >/dev/null
}

# Usage: has_expired FILE. Whether all its remaining intervals are in its segments.
has_expired() {
	has_segments "$1" && ! has_windows 1 "$1"
}

# The report in `out` has no gap and no overlap.
is_seamless() {
	check '(.length_ns | is(null)), (.lost | .overlapping_windows + .unwritten_ms | is(0))'
}

# bats test_tags=sanitized
@test "--keep holds about the last TIME with no gap, and leaves no other file" {
	kwork record -I 20ms --keep 400ms -T 2 -- sh -c "$LOAD udp 5000; sleep 9"
	[ "$(ls -A)" = out.kwork ]
	[ "$(stat -c %a out.kwork)" = 600 ]
	zcat out.kwork >out
	check -s '(map(.type | select(. == "header" or . == "end")) | is(["header", "end"])), (.[0].segments | is(null)),
		(first(.[] | select(.type == "window")).time[:22] as $first | .[0].time[:22] | is($first))'
	kwork top -i out.kwork --json >out
	is_seamless
	check '(window | within(4e8; 1e9)), (.lost.cut_files | is(0)), (runs("NET_RX") | within(0; 1000))'
}

# bats test_tags=slow
@test "rollups stay right as --keep drops the intervals before them" {
	kwork record -I 5ms --keep 1s -T 3 -- "$LOAD" udp 1000000000
	zcat out.kwork | grep -q '"rollup"'
	kwork top -i out.kwork --json | cmp - <(zcat out.kwork | kwork top -i - --json)
}

# bats test_tags=slow
@test "--keep writes each interval once" {
	background "$KWORK" record -I 20ms -o all.kwork 2>/dev/null
	eventually has_windows 1 all.kwork
	start_kwork record -I 20ms --keep 500ms
	eventually has_windows 120 all.kwork
	written=$(awk '/^wchar/ { print $2 }' "/proc/$measuring/io")
	plain=$(awk '/^wchar/ { print $2 }' "/proc/${started[0]}/io")
	echo "$written bytes, and $plain without --keep"
	((written < plain * 3 / 2))
}

# bats test_tags=sanitized,slow
@test "a recording with segments opens at any moment, and a copy without them says that they are missing" {
	start_kwork record -I 10ms --keep 400ms -o live.kwork
	eventually has_expired live.kwork
	for _ in {1..20}; do
		kwork top -i live.kwork --json >out 2>/dev/null
		is_seamless
		check '(window | at_least(2e8)), (.lost.cut_files | is(1))'
		# A segment may expire under that reader, but the files always hold all of --keep.
		kill -STOP "$measuring"
		kwork top -i live.kwork --json >out 2>/dev/null
		kill -CONT "$measuring"
		check 'window | at_least(4e8)'
	done
	stop_kwork KILL || true
	kwork top -i live.kwork --json | cmp - <(zcat live.kwork live.kwork.* | kwork top -i - --json)
	mkdir elsewhere
	cp live.kwork elsewhere
	refused 1 'its segments .* are not beside it.*kwork record -i FILE' kwork top -i elsewhere/live.kwork
	cp live.kwork copy.kwork
	kwork record -f -T 10ms -o copy.kwork
	mv live.kwork renamed.kwork
	kwork top -i renamed.kwork --json >out
	check 'window | at_least(4e8)'
}

# bats test_tags=sanitized
@test "segments are written and read through /proc/PID/root of another mount namespace" {
	mkdir log
	background unshare --mount sh -c 'mount -t tmpfs -o size=16m small log && ln -s live.kwork log/link.kwork && exec sleep 600'
	inside=/proc/$!/root$PWD/log
	eventually test -L "$inside/link.kwork"
	start_kwork record -I 10ms --keep 400ms --previous previous.kwork -o "$inside/live.kwork"
	eventually has_expired "$inside/live.kwork"
	stop_kwork KILL || true
	kwork top -i "$inside/link.kwork" --json >out
	check 'window | at_least(4e8)'
	kwork record -T 10ms --previous previous.kwork -o "$inside/live.kwork"
	[ "$(cd "$inside" && echo *)" = 'link.kwork live.kwork previous.kwork' ]
}

# bats test_tags=slow
@test "after SIGKILL at any step of a rotation or the final merge, the recording opens and the next run cleans up" {
	mkdir log
	for step in fsync:1 fchmod:2 pwrite64:2 pwrite64:5 ftruncate:1 unlinkat:1 unlinkat:4 sendfile:1 sendfile:2 sendfile:6; do
		run -137 strace -o /dev/null -e "trace=${step%:*}" -e "inject=${step%:*}:signal=KILL:when=${step#*:}" \
			"$KWORK" record -I 10ms --keep 160ms -T 0.5 -o log/r.kwork
		kwork top -i log/r.kwork --json >out
		is_seamless
		[[ $step != sendfile* ]] || check 'window | at_least(1.6e8)'
		kwork record -f -T 10ms -o log/r.kwork
		[ "$(ls -A log)" = r.kwork ]
		rm log/r.kwork
	done
}

@test "a second kwork may not write a file that is being recorded" {
	for keep in --keep=1h --interval=1s; do
		start_kwork record $keep -I 50ms -o $keep.kwork
		eventually has_windows 1 ./$keep.kwork
		refused 1 'another kwork is writing' kwork record -f -T 10ms -o $keep.kwork
		refused 1 'another kwork is writing' kwork record --previous old.kwork -T 10ms -o $keep.kwork
		refused 1 'another kwork is writing' kwork top -f -T 10ms --json -o $keep.kwork
		mark later ./$keep.kwork
		stop_kwork
	done
}

# bats test_tags=sanitized,slow
@test "a recording that is moved or linked keeps its data, and a new file under its old name is left alone" {
	for how in mv ln; do
		start_kwork record -I 20ms --keep 1s -o $how.kwork
		eventually has_expired $how.kwork
		mark incident $how.kwork
		$how $how.kwork $how-saved.kwork
		[ $how = ln ] || echo precious >$how.kwork
		eventually grep -q 'goes on in' err
		mark later "$(sed -n 's/.* \([^ ]*\)\.$/\1/; $p' err)"
		stop_kwork
		holds incident $how-saved.kwork
		kwork top -i $how-saved.kwork --json >out
		is_seamless
		check '(window | at_least(1e9)), (.lost.cut_files | is(0))'
	done
	[ "$(cat mv.kwork)" = precious ]
	[ "$(echo ./*.kwork*)" = './ln-saved.kwork ./ln.kwork ./mv-2.kwork ./mv-saved.kwork ./mv.kwork' ]
}

# bats test_tags=sanitized,slow
@test "a recording is restored if its file or segments are removed while it is written" {
	for removal in 'rm out.kwork' 'rm out.kwork*' 'mv out.kwork gone; sleep 0.1; rm gone' 'ln out.kwork gone; sleep 0.1; rm gone'; do
		start_kwork record -f -I 20ms --keep 8s
		eventually has_segments out.kwork
		mark before out.kwork
		eval "$removal"
		mark after out.kwork
		eventually has_segments out.kwork
		stop_kwork
		[ "$(echo ./*.kwork*)" = ./out.kwork ]
		holds before out.kwork
		kwork top -i out.kwork --json >out
		is_seamless
		check '.lost.cut_files | is(0)'
	done
}

@test "a blocked stderr does not hold up the recording" {
	make_small_disk 1m
	mkfifo unread
	exec 7<>unread
	background "$KWORK" record -I 20ms -o disk/r.kwork 2>unread
	eventually has_windows 1 disk/r.kwork
	mark before disk/r.kwork
	dd if=/dev/zero of=unread bs=1 oflag=nonblock 2>/dev/null || true
	background strace -f -e status=failed -o failed -p $!
	fill_disk
	eventually grep -qs ENOSPC failed
	rm disk/filler
	mark after disk/r.kwork
}

@test "the file keeps the mode and group that it is given, and its segments get them" {
	start_kwork record -I 20ms --keep 2s
	eventually has_segments out.kwork
	chgrp 4 out.kwork
	chmod 640 out.kwork
	mark later out.kwork
	mark latest out.kwork
	[ "$(stat -c '%a %g' out.kwork* | sort -u)" = '640 4' ]
	eventually has_expired out.kwork
	stop_kwork
	[ "$(stat -c '%a %g' out.kwork*)" = '640 4' ]
}

# bats test_tags=sanitized
@test "a disk that is full for a while loses no data, even at the start" {
	make_small_disk 4m
	for keep in --keep=1h --interval=50ms; do
		fill_disk
		start_kwork record -I 50ms $keep -o disk/$keep.kwork
		for round in 1 2; do
			fill_disk
			eventually sh -c "[ \$(grep -c 'No space left' err) = $round ]"
			"$LOAD" udp 1000
			rm disk/filler
			mark after$round disk/$keep.kwork
		done
		stop_kwork
		kwork top -i disk/$keep.kwork --json >out
		is_seamless
		check '(runs("NET_RX") | within(2000; 2100)), (.lost.cut_files | is(0))'
	done
}

# bats test_tags=sanitized,slow
@test "time that fits neither on a full disk nor in memory is counted as lost, to the millisecond" {
	make_small_disk 4m
	start_kwork record -I 2ms --max-memory 16 --min 0 -o disk/r.kwork
	mark before disk/r.kwork
	fill_disk
	"$LOAD" udp 20000
	sleep 2 # 1,000 intervals, which is more than the memory holds
	rm disk/filler
	mark after disk/r.kwork
	stop_kwork
	holds before disk/r.kwork
	kwork top -i disk/r.kwork --json >out
	check '(.lost.unwritten_ms | at_least(100)) as $ms | window - .length_ns | within(($ms - 20) * 1e6; $ms * 1e6)'
	kwork timehist -i disk/r.kwork --json >out
	check -s 'summary.lost.unwritten_events | at_least(1)'
}

@test "on a disk that is too small for --keep, the oldest intervals are dropped" {
	make_small_disk 512k
	start_kwork record -I 2ms --keep 1h -o disk/r.kwork
	mark first disk/r.kwork
	eventually grep -q 'gives up its oldest' err
	mark last disk/r.kwork
	eventually sh -c "! $KWORK top -i disk/r.kwork --json 2>/dev/null | grep -q '\"comm\":\"first\"'"
	# Those readers kept dropped segments open, so more than one may have been dropped at a time.
	eventually sh -c '[ "$(cat disk/r.kwork* | wc -c)" -gt 450000 ]'
	stop_kwork
	[ "$(cat disk/r.kwork* | wc -c)" -gt 400000 ]
	kwork top -i disk/r.kwork --json >out
	is_seamless
	check '.lost.cut_files | is(0)'
}

@test "if another program takes all the space that is freed, half of the recording is still kept" {
	make_small_disk 1m
	start_kwork record -I 2ms --keep 1h -o disk/r.kwork
	eventually sh -c '[ "$(cat disk/r.kwork* | wc -c)" -gt 400000 ]'
	for _ in {1..40}; do
		kill -STOP "$measuring"
		fill_disk
		kill -CONT "$measuring"
		sleep 0.02
	done
	grep 'gives up its oldest' err
	[ "$(cat disk/r.kwork* | wc -c)" -gt 200000 ]
}

@test "a disk that is still full at the end gives an error and status 1, and the part that was written opens" {
	make_small_disk 32k
	run -1 kwork record -I 10ms -T 1 -o disk/r.kwork
	has_line 'No space left on device. The last [0-9.]+ m?s of it is lost'
	kwork top -i disk/r.kwork --json >out
	check '(window | at_least(2e7)), (.lost.cut_files | is(1))'
}

# bats test_tags=slow
@test "a slow disk at shutdown loses no interval, and kwork says that it is still writing" {
	background strace -o /dev/null -e trace=fdatasync -e inject=fdatasync:delay_enter=9s:when=3 \
		sh -c "echo \$\$ >pid; exec $KWORK record -I 20ms" 2>err
	eventually has_windows 3 out.kwork
	sleep 2 # 100 intervals, of which the later ones queue behind the third sync
	"$LOAD" udp 1000
	kill "$(cat pid)"
	wait $!
	grep 'Still writing the recording' err
	zcat out.kwork >out
	check -s '(.[-1].type | is("end")), (map(select(.type == "window")) | (length | at_least(90)), (map(runs("NET_RX")) | add | at_least(1000)))'
}

# bats test_tags=slow
@test "--previous removes an old recording only when newer ones cover --keep" {
	start() {
		start_kwork record --previous previous.kwork --keep 3s -o log/flight.kwork "$@"
	}
	mkdir log
	start -I 20ms
	eventually has_segments log/flight.kwork
	mark incident log/flight.kwork
	stop_kwork KILL || true
	run -127 kwork record --previous previous.kwork -o log/flight.kwork -- ./mistyped
	for _ in 1 2 3; do
		start -I 1h
		stop_kwork KILL || true
	done
	[ "$(echo log/*)" = 'log/flight.kwork log/previous.kwork' ]
	holds incident log/previous.kwork
	for _ in 1 2 3; do
		kwork record --previous previous.kwork --keep 3s -o log/flight.kwork -T 50ms
	done
	holds incident 'log/previous.kwork.~1~'
	echo precious >'log/previous.kwork.~0~'
	for time in 400ms 10ms; do
		kwork record --previous previous.kwork --keep 300ms -I 20ms -o log/flight.kwork -T $time
	done
	[ "$(echo log/*)" = 'log/flight.kwork log/previous.kwork log/previous.kwork.~0~' ]
}

# Usage: bytes_of FILE... A segment may expire meanwhile.
bytes_of() {
	stat -c %s "$@" 2>/dev/null | awk '{ sum += $1 } END { print sum }'
}

# bats test_tags=sanitized
@test "--keep-size merges quiet intervals and omits sleepers, and every total stays exact" {
	packets() {
		awk '/NET_RX/ { for (cpu = 2; cpu <= NF; cpu++) sum += $cpu; printf "%.0f", sum }' /proc/softirqs
	}
	background "$LOAD" dozers 20 600000
	eventually sh -c "[ \$(ls /proc/$!/task | wc -l) = 21 ]"
	before=$(packets)
	start_kwork record --full -I 100ms --keep 1h --keep-size 20MB -p $! -k all
	eventually grep -q 'merges intervals' err
	"$LOAD" udp 3000
	eventually sh -c 'zcat out.kwork | grep -q omitted_sleepers'
	stop_kwork
	zcat out.kwork >out
	check -s 'map(select(.type == "window")) | (map(.intervals) | max | at_least(2)),
		(map(runs("NET_RX")) | add | within(3000; '$(($(packets) - before))'))'
	kwork offcpu -i out.kwork --json >out
	is_seamless
	check '(.lost.uneven_windows | is(0)), (window as $ns | [.tasks[] | select(.lifetime_ns == $ns)] | length | is(21))'
}

# bats test_tags=sanitized,slow
@test "--keep-size is never exceeded, even by the join, and a reader learns that it cut the time short" {
	make_small_disk 512k
	start_kwork record -I 2ms --keep 1h --keep-size 512K -o disk/r.kwork
	mark first disk/r.kwork
	eventually grep -q 'has reached --keep-size, so it holds the last' err
	mark last disk/r.kwork
	eventually eval '! holds first disk/r.kwork'
	stop_kwork
	run -1 grep -E 'full|No space|cannot' err
	[ "$(ls disk)" = r.kwork ]
	(($(bytes_of disk/r.kwork) > 300000))
	kwork top -i disk/r.kwork --json >out 2>err
	is_seamless
	grep 'holds less time than --keep' err
	zcat disk/r.kwork >out
	check -s '.[0].size_limited | is(true)'
}

# bats test_tags=sanitized,slow
@test "with --keep-size, the files of --previous are cut to their last data" {
	for name in oldest older newest; do
		start_kwork record -I 2ms --previous previous.kwork -o flight.kwork
		eventually sh -c '[ "$(stat -c %s flight.kwork)" -gt 1500000 ]'
		mark $name flight.kwork
		stop_kwork
	done
	cap=$(($(bytes_of flight.kwork) + $(bytes_of previous.kwork) * 3 / 4))
	chmod 640 previous.kwork
	echo precious >'previous.kwork.~0~'
	kwork record --previous previous.kwork --keep 1h --keep-size "$((cap / 1000))kB" -o flight.kwork -T 10ms
	[ "$(echo previous*)" = 'previous.kwork previous.kwork.~0~ previous.kwork.~2~' ]
	(($(bytes_of previous*) <= cap))
	[ "$(stat -c %a 'previous.kwork.~2~')" = 640 ]
	holds newest previous.kwork
	holds older 'previous.kwork.~2~'
	kwork top -i 'previous.kwork.~2~' --json >out
	is_seamless
	check '.lost.cut_files | is(0)'
}

@test "--keep-size needs --keep, and a size" {
	refused 2 'add a time, like --keep 6h' kwork record --keep-size 1GB
	refused 2 'keep-size' kwork record --keep 1h --keep-size 1kB
	refused 2 'keep-size' kwork record --keep 1h --keep-size much
}
