#!/usr/bin/env bats
# The stack dumps of `perf record --call-graph dwarf`, and JIT code in a perf.data.

source "$BATS_TEST_DIRNAME/perf.bash"
source "$BATS_TEST_DIRNAME/../jit.bash"

# Usage: same_frames LEAST COMMAND... Each user stack that perf unwinds to its root must be ours too,
# address for address and as often. At least LEAST samples must have one.
same_frames() {
	local fields=ip,sym,dso
	record -e cpu-clock:u -F 2000 -m 16M --call-graph dwarf,16384 -o data -- "${@:2}" >/dev/null
	# An older perf prints the offset in the file as `ip`, and has no `dsoff`.
	! perf script -i data -F ip,dsoff &>/dev/null || fields+=,dsoff
	perf script -i data --no-inline -F $fields | awk '
		match($0, /\+0x[0-9a-f]+\)$/) { $1 = substr($0, RSTART + 3, RLENGTH - 4) }
		NF { stack = stack " 0x" $1; root = callee; callee = $2 }
		!NF && stack { if (root ~ /^(__libc_start_main|start_thread)/) count[stack]++; stack = "" }
		END { for (stack in count) print count[stack] stack }' | sort >theirs
	kwork profile -i data --json | jq -r '.profile | .frames as $all | [.stacks[] | { samples, at: [$all[.frames[]].offset] }]
		| group_by(.at)[] | "\([.[].samples[0]] | add) \(.[0].at | join(" "))"' | sort >ours
	(($(awk '{ sum += $1 } END { print sum }' theirs) >= $1))
	comm -23 theirs ours | diff /dev/null -
}

@test "stack dumps give the frames of perf script" {
	same_frames 300 "$FIXTURES/frames" churn 300
	mapfile -t command < <("$ROOT/tests/fixtures/distribution" sqlite3 2)
	same_frames 100 "${command[@]}"
}

@test "a dump is unwound through a signal handler, assembly code and a fiber, on any number of threads" {
	chain() {
		record -e page-faults -c 1 -m 16M --call-graph dwarf,32768 -o data -- "$@"
		kwork profile -i data -j 1 --format folded >one
		kwork profile -i data -j 4 --format folded | diff one -
		sed -n 's/;touch 1$//p' one
	}
	[[ $(chain "$FIXTURES/frames" chain 2) == 'frames;[truncated];'*';on_signal;recurse;recurse' ]]
	[[ $(chain "$FIXTURES/unusual" scratch) == 'unusual;_start;'*';main;in_scratch_register' ]]
	[[ $(chain "$FIXTURES/unusual" moved) == 'unusual;_start;'*';main;frameless' ]]
	[ "$(chain "$FIXTURES/unusual" zero)" = 'unusual;fiber' ]
}

@test "trace events get their callers from stack dumps" {
	record -R -c 1 -m 16M -e irq:softirq_entry,irq:softirq_exit --call-graph dwarf -o data -- "$LOAD" udp 5
	kwork timehist -i data --min 0 -g --max-stack 60 --json >out
	check -s '[events | [.frames[].name] | select(any(. == "udp_sendmsg"))] | each((.[-1] | is("_start")), (any(. == "load_udp") | is(true)))'
}

@test "a jitdump gives the names of each sample's time, and a map its last ones, in any kind of memory" {
	record -e cpu-clock -k mono -m 16M --call-graph dwarf,1024 -o data -- "$FIXTURES/jit" memfd load:first:0:32 run:a:0 load:second:0:32 run:b:0 >pid
	kwork profile -i data --json >out
	ran_as a=first b=second
	record -e cpu-clock -m 16M --call-graph dwarf,1024 -o data -- "$FIXTURES/jit" shared map:dead:0:32 map:first:0:32 run:a:0 run:b:64 >pid
	kwork profile -i data --json >out
	remove_map
	ran_as a=first 'b=[unnamed-jit-code]'
}

# The kernel's walk leaves out the caller of a sample at the function's first or last instruction.
@test "JIT code has its names in a chain of frame pointers too" {
	record -e cpu-clock -k mono -g -o data -- "$FIXTURES/jit" memfd load:first:0:32 run:a:0 load:second:0:32 run:b:0 >pid
	kwork profile -i data --json >out
	check '([stacks | select(.leaf.object // "" | test("^(/tmp/perf-|\\[JIT)")) | [.comm, .names[0]]]
		| unique | is([["a", "first"], ["b", "second"]])),
		(100 * samples(.names[:2] | IN(["first", "run"], ["second", "run"])) / samples(.names[0] | IN("first", "second")) | at_least(98))'
}
