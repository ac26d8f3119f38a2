#!/usr/bin/env bats
# Incidents in commands, and on the whole machine. Each test begins with the healthy twin.

source "$BATS_TEST_DIRNAME/../incidents.bash"

# Usage: write_source NAME FUNCTIONS
write_source() {
	seq "$2" | sed 's/.*/int f&(int *a, int n) { int s = 0; while (n--) s += a[n] * a[n \/ &] % &; return s; }/' >"$1.c"
}

@test "a pipeline's slow stage" {
	head -c 2000000 /dev/urandom >data
	lacks_cause '.victim.process == "cat"' -- sh -c 'cat data | xz -1'
	names_cause '(.kind | is("cpu")), (.role | is("slow_stage")), (.victim.process | is("xz"))' -- sh -c 'cat data | xz -1 | md5sum'
}

# bats test_tags=slow
@test "a pipeline whose slow stage is the last, or sleeps" {
	head -c 20000000 /dev/urandom >data
	lacks_cause '.victim.process == "gzip"' -- sh -c 'cat data | tr a b | md5sum'
	names_cause '(.role | is("slow_stage")), (.victim.process | is("gzip"))' -- sh -c 'cat data | tr a b | gzip'
	names_cause '(.kind | is("timer")), (.role | is("slow_stage")), (.victim.process | is("python3"))' -- \
		sh -c 'head -c 3000000 data | /usr/bin/python3 -c "
import sys, time
while sys.stdout.buffer.write(sys.stdin.buffer.read(65536)): time.sleep(0.02)" | md5sum'
}

# bats test_tags=slow
@test "a parallel build's serial tail" {
	local name
	for name in a b c d e f g h; do write_source $name 50; done
	echo 'all: a.o b.o c.o d.o e.o f.o g.o h.o' >Makefile
	lacks_cause '.role' -- env -u MAKEFLAGS make -Bs -j2 CFLAGS=-O2
	write_source h 500
	names_cause '(.kind | is("cpu")), (.role | is("serial_tail")), (.victim.long_name | is("cc1 h.c"))' -- env -u MAKEFLAGS make -Bs -j2 CFLAGS=-O2
}

# bats test_tags=slow
@test "a softirq storm, for its victim and for the machine" {
	spinner service 1
	service=$!
	lacks_cause '.kind == "interrupts"' -p $service
	lacks_cause '.kind == "interrupts"'
	background taskset -c 1 "$LOAD" udp-filtered 1000000 200 >/dev/null
	sender=$!
	gets_cpu $sender
	names_cause '(.kind | is("interrupts")), (.culprit.name | is("NET_RX"))' -p $service
	stop $service
	names_cause '(.kind | is("interrupts")), (.culprit.name | is("NET_RX")), (.cpu | is(1)), (.text | test("load:'$sender'") | is(true))'
}

# bats test_tags=slow
@test "one full CPU among idle ones, and then two tasks on it" {
	lacks_cause '.kind == "cpu"'
	spinner first 1
	names_cause '(.kind | is("cpu")), (.cpu | is(1)), (.culprit.pid | is('$!')), (.idle_cpu.cpu | is(0))'
	spinner second 1 nice -n 5
	names_cause '(.kind | is("runqueue")), (.victim.name | is("second")), (.culprit.name | is("first")), (.idle_cpu | [.cpu, .affinity] | is([0, "1"]))'
}

# bats test_tags=slow
@test "a log whose reader has fallen behind" {
	mkfifo log
	background sh -c 'exec cat <log >/dev/null'
	reader=$!
	exec 7>log
	background /usr/bin/python3 -c '
import os, select
def log(): os.write(1, b"x" * 4096)
requests, _ = os.pipe()
while not select.select([requests], [], [], 0.01)[0]: log()' >&7
	service=$!
	eventually grep -qs '^wchar: ......' /proc/$service/io
	is_healthy -p $service
	kill -STOP $reader
	eventually is_blocked $service
	names_cause '(.kind | is("pipe")), (.place.name | is("log"))' -p $service
}
