#!/usr/bin/env bats
# What a run does to files that exist, and what its files and its command get to see.

source "$BATS_TEST_DIRNAME/../helpers.bash"

GUEST=$ROOT/tests/recordings/1.kwork

# bats test_tags=sanitized,slow
@test "a run that fails leaves an existing output as it was, and creates no new one" {
	mkdir files
	echo precious | tee files/old.{html,json,txt} >files/old.kwork
	for name in files/{old,new}; do
		run -127 kwork profile -o "$name.html" -- ./mistyped
		run -127 kwork top -I 10ms -o "$name.json" -- ./mistyped
		run -127 kwork timehist -o "$name.txt" -- ./mistyped
		run -127 kwork record -f --keep 1h -o "$name.kwork" -- ./mistyped
	done
	cp "$GUEST" damaged
	printf XXXX | dd of=damaged bs=1 seek=$(($(stat -c %s damaged) * 3 / 4)) conv=notrunc status=none
	run -1 kwork top -i damaged -I 1 -o files/old.json
	run -1 kwork record -i damaged -f -o files/old.kwork
	start_kwork top -o files/old.txt
	stop_kwork KILL || true
	[ "$(cat files/* | sort -u)" = precious ]
	[ "$(find files -type f | wc -l)" = 4 ]
}

@test "a report that does not fit on the disk leaves the old one, also when inodes run out" {
	make_small_disk 16k
	echo precious | tee disk/old.json >disk/old.kwork
	fill_disk
	run -1 kwork record -f -T 50ms -o disk/old.kwork
	for inodes in 100 4; do
		mount -o "remount,nr_inodes=$inodes" disk
		refused 1 'No space left' kwork top -i "$GUEST" -o disk/old.json
		[ "$(cat disk/old.*)" = $'precious\nprecious' ]
	done
}

@test "no report replaces a recording or a perf.data without -f, whatever its name" {
	cp "$GUEST" packed.json
	zcat "$GUEST" >unpacked.json
	printf 'PERFILE2 and so on' >samples.txt
	md5sum ./*.* >sums
	refused 1 'packed.json is a recording.* -f' kwork top -T 10ms -o packed.json
	refused 1 'unpacked.json is a recording' kwork diff "$GUEST" "$GUEST" -o unpacked.json
	refused 1 'samples.txt is a perf.data' kwork profile -o samples.txt -- true
	md5sum -c sums
	kwork top -f -T 10ms -o packed.json
	kwork report -T 10ms -o packed.json
	jq -e '.type == "window" and .tasks == null' packed.json
}

@test "a replaced report keeps its mode, owner and symlink, and a bind-mounted one is written in place" {
	echo old | tee real.csv mounted.csv >log
	chown 1:4 real.csv
	chmod 640 real.csv
	ln -s real.csv link.csv
	kwork report -T 10ms -o link.csv
	[ "$(stat -c '%a %u %g' real.csv) $(head -c 8 real.csv)" = '640 1 4 start_ns' ]
	unshare --mount sh -c "mount --bind mounted.csv real.csv && $KWORK report -I 10ms -T 30ms -o real.csv"
	[ "$(grep -c '^start_ns' mounted.csv) $(grep -c '^old' mounted.csv)" = '1 0' ]
	kwork report -T 10ms --json -o /dev/stdout >>log
	[ "$(cut -c-4 log)" = $'old\n{"sc' ]
}

@test "a report does not replace a file that was renamed to its name during the run" {
	echo old >result.json
	start_kwork top -o result.json
	cp "$GUEST" other
	mv other result.json
	stop_kwork
	cmp "$GUEST" result.json
	jq -e .tasks result-2.json
}

@test "every output file with stacks has mode 600" {
	umask 022
	echo old >old.html
	for name in old.html p.{txt,json,csv,folded,pb.gz,kwork}; do
		kwork profile -i "$GUEST" -o "$name"
	done
	kwork timehist -g -T 10ms -o t.txt
	kwork diff "$GUEST" "$GUEST" -o d.html
	[ "$(stat -c %a ./*.* | sort -u)" = 600 ]
	kwork top -i "$GUEST" -o top.txt
	[ "$(stat -c %a top.txt)" = 644 ]
}

@test "a recording has the command's name, and none of its arguments" {
	kwork record --profile -- true --password=hunter2
	kwork blame -o blame.kwork -- true --password=hunter2
	zcat out.kwork blame.kwork >out
	check -s 'map(select(.type == "header").options[-2:]) | is([["--", "true"], ["--", "true"]])'
	run -1 grep hunter2 out
}

@test "the command gets the descriptors that kwork was given, and no other" {
	list=(sh -c 'ls /proc/$$/fd >"$0"')
	echo old >old.txt
	"${list[@]}" wanted 7</dev/null
	for command in 'top -o old.txt' 'record -o -' 'record --profile --blame --keep 1h' 'profile -g' 'timehist -g'; do
		# shellcheck disable=SC2086
		kwork $command -- "${list[@]}" found 7</dev/null | cat >/dev/null
		diff wanted found
	done
}

@test "with standard error closed, no message lands in the recording" {
	head -c -30 "$GUEST" >cut.kwork
	kwork record -i cut.kwork <&- 2>&-
	zcat out.kwork >out
	check -s '.[-1].type | is("end")'
}
