#!/usr/bin/env bats
# The files of sampled code are let go, and cannot stop kwork or take its memory.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: holds PATTERN. Whether the kwork that was started has such a file open.
holds() {
	find "/proc/$measuring/fd" -lname "$1" 2>/dev/null | grep -q .
}

lets_go_of() {
	! holds "$1"
}

mount_hangfs() {
	mkdir mount
	background "$FIXTURES/hangfs" "$1" mount
	eventually mountpoint -q mount
}

teardown() {
	rm -f hang-*
	! mountpoint -q mount || umount -l mount
	stop_started
	remove_cgroups
	no_races
}

# bats test_tags=sanitized,slow
@test "a dead container's file system can be unmounted during a profile, and its frames keep their names" {
	make_cgroups
	mkdir mount
	mount -t tmpfs -o size=8m container mount
	cp "$FIXTURES/frames-static" "$FIXTURES/jit" mount
	start_kwork profile -s srcline --json --cgroup "$cgroup"
	sh -c "echo 0 >$cgroup/cgroup.procs; exec chroot mount /frames-static churn 400"
	holds '*/mount/frames-static'
	rm mount/frames-static
	eventually umount mount
	lets_go_of '*/mount*'
	stop_kwork
	check '(share(through("churn")) | at_least(80)), (.lost.files // 0 | is(0)),
		([.profile.frames[] | select(.name == "churn").srcline | test("^frames.c:")] | each(is(true)))'
}

# bats test_tags=threaded,slow
@test "at most 512 files are open, and one that was closed keeps its names" {
	for copy in {1..600}; do
		cp "$FIXTURES/libfirst.so" "$copy.so"
	done
	make_cgroups
	start_kwork profile -e page-faults -c 1 --json --cgroup "$cgroup"
	libraries=$(printf './%s.so:' {1..600})
	background sh -c "echo 0 >$cgroup/cgroup.procs; LD_PRELOAD=$libraries exec sh -c 'echo >ready; read -r _ <go'"
	mkfifo go
	eventually test -e ready
	eventually holds '*/[0-9]*.so'
	holds_nearly_512() {
		count=$(find "/proc/$measuring/fd" -lname '*/[0-9]*.so' 2>/dev/null | wc -l)
		((count > 490 && count <= 512))
	}
	sleep 1
	eventually holds_nearly_512
	echo >go
	wait $!
	stop_kwork
	check '([.profile.frames[].object // empty | select(test("/[0-9]+.so$"))] | unique | length | is(600)), (.lost.files // 0 | is(0))'
}

# bats test_tags=slow
@test "a file that hangs in open costs only its own names, and kwork ends when told to" {
	mount_hangfs "$FIXTURES/other"
	make_cgroups
	background mount/hung 60000
	hung=$!
	eventually grep -qsx hung /proc/$hung/comm
	start_kwork record --profile -I 100ms --cgroup "$cgroup" -o run.kwork
	touch hang-open
	echo $hung >"$cgroup/cgroup.procs"
	gets_cpu $hung
	sh -c "echo 0 >$cgroup/cgroup.procs; exec $FIXTURES/spinner 1500"
	eventually has_windows 30 run.kwork
	stop_kwork TERM
	kwork profile -i run.kwork --json >out
	check '(.lost_files | map(split("/")[-1]) | is(["hung"])), (samples(.leaf.name | startswith("hung+0x")) | at_least(20)),
		(samples(.names[0] == "hot_loop" and .names[-1] == "_start") | at_least(20))'
}

# bats test_tags=slow
@test "a file that hangs in open costs only its own names in a perf.data too" {
	mount_hangfs "$FIXTURES/other"
	HOME=$PWD perf record -q -N --no-bpf-event -e cpu-clock -F 500 --call-graph dwarf -o data -- sh -c "mount/hung 100; $FIXTURES/spinner 100"
	touch hang-open
	timeout -s KILL 30 "$KWORK" profile -i data --json -o out
	check '(.lost_files | map(split("/")[-1]) | is(["hung"])), (samples(.names[0] == "hot_loop" and .names[-1] == "_start") | at_least(10))'
}

@test "a file that hangs in read costs only its own names" {
	mount_hangfs "$FIXTURES/frames-static"
	background mount/hung churn 60000
	hung=$!
	eventually grep -qs '^Threads:.2' /proc/$hung/status
	dd if=mount/hung iflag=nocache count=0 status=none
	touch hang-read
	timeout -s KILL 30 "$KWORK" profile --unwind fp --json -o out -p $hung -T 0.3
	check '(.lost_files | map(split("/")[-1]) | is(["hung"])), (samples(.leaf.kernel and (.leaf.name | contains("+0x") | not)) | at_least(1))'
}

@test "a section that unpacks to a gigabyte is left out, and counted as a loss" {
	/usr/bin/python3 -I -c 'import struct, sys, zlib
packer = zlib.compressobj()
megabyte = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
more = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
sys.stdout.buffer.write(b"ZLIB" + struct.pack(">Q", 1 << 30) + megabyte + 1023 * more)' >zeros.z
	objcopy --strip-debug "$FIXTURES/spinner" bare
	objcopy --add-section .zdebug_info=zeros.z bare dwarf
	head -c 64M /dev/zero | xz -0 >zeros.xz
	objcopy --add-section .gnu_debugdata=zeros.xz "$FIXTURES/stripped" mini
	for program in mini dwarf; do
		command time -f %M -o kilobytes "$KWORK" profile --inline --json -o out -- ./$program 100
		(($(<kilobytes) < 64000))
		check --arg program $program '.lost_files | map(split("/")[-1]) | is([$program])'
	done
	check 'share(.leaf.name == "hot_loop") | at_least(40)'
}
