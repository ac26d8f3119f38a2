#!/usr/bin/env bats
# kwork and `perf record` at once. Before commit b9d1fdc6f4ac, the kernel builds each listener's record
# from the header that the one before it left, so this wants a kernel without that fix. The listeners on a CPU
# get a record first, the newest leading, and then those on the task.

source "$BATS_TEST_DIRNAME/../helpers.bash"

RECORD=(perf record -q -N -e cpu-clock -F 200 -o data)

# It loads a BPF program, runs and unloads that, and then spins in a file of its own.
loads() {
	echo "$LOAD udp-filtered 100 5000; $FIXTURES/spinner 500"
}

@test "perf's records are whole while kwork samples" {
	kwork profile -F 200 -o /dev/null -- "${RECORD[@]}" -- sh -c "$(loads)"
	perf script -i data --show-mmap-events >printed
	grep -E "MMAP2.* [0-9a-f]{2}:[0-9a-f]{2} $(stat -c %i "$FIXTURES/spinner") .*/spinner\$" printed
	grep -q hot_loop printed
	# A record is 24 bytes, a name of 32 and perf's 16 of ids and time.
	[ "$(perf report -D -i data | sed -nE 's/.*\[(0x[0-9a-f]+)\]: PERF_RECORD_KSYMBOL.*_spin$/\1/p' | sort -u)" = 0x48 ]
}

@test "kwork's names are right while perf listens first, and asks for build ids" {
	kwork profile -F 200 --json -o out -- "${RECORD[@]}" -a --buildid-mmap -- sh -c "$(loads)"
	check '(.lost.files | is(0)), (samples(.leaf.name == "hot_loop") | at_least(20)),
		(samples(any(.names[]; test("^bpf_prog_[0-9a-f]+_spin$"))) | at_least(20))'
}

# With no build id in the records, a file is known by its inode. For an overlay's file this kernel
# reports that of the layer, which stat() does not give once the file is copied up.
@test "a program in an overlay has its names, also after a copy-up" {
	insmod "$ROOT/build/guests/overlay-$(uname -r).ko"
	make_small_disk 16m
	mkdir disk/{lower,upper,work} merged
	cp "$FIXTURES/spinner" disk/lower/plain
	cp "$FIXTURES/spinner" disk/lower/copied
	kwork profile -F 200 --json -o out -- unshare --mount sh -c '
		mount -t overlay -o lowerdir=disk/lower,upperdir=disk/upper,workdir=disk/work overlay merged
		chmod 700 merged/copied; merged/plain 1000; merged/copied 1000'
	check '("plain", "copied") as $comm | samples(.comm == $comm and .leaf.name == "hot_loop") | at_least(20)'
}
