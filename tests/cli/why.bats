#!/usr/bin/env bats
# kwork why on files, whose numbers are fixed.

source "$BATS_TEST_DIRNAME/../sleeps.bash"
source "$BATS_TEST_DIRNAME/../screen.bash"

RECORDING=$ROOT/tests/recordings/1.kwork
unset SUDO_USER

@test "a file's sleeps are explained, with what the file lacks" {
	make_sleeps_file >"it's"
	kwork why -i "it's" -p worker >out
	diff - out <<-'EOF'
		worker, 1 process, 2.00 s from 2026-01-31T12:00:00Z
		running 30%   waiting for a CPU 10%   blocked 20%   idle 40%

		1. 400 ms blocked on the network
		   Woken by a,\x1b:20, which was mostly idle (accept)
		   Worst: 50.0 ms from 12:00:00.000Z.  More: kwork offcpu -p worker -i 'it'\''s'
		2. 200 ms waiting for a CPU
		   More: kwork offcpu -p worker -i 'it'\''s'

		Also: 600 ms computing.
		Ruled out: steal, interrupts, disk, page faults, memory.
		Not seen: who held the CPU; stacks, so some waits for locks count as idle; CPU
		  quotas; descendants. `kwork record --full' keeps more.
		Exact: times and wakers. Inferred: places, idle time, "mostly" and "probably".
	EOF
	sed -n 's/.*More: kwork//p' out | while read -r arguments; do sh -c "$KWORK $arguments" | grep -q worker:11; done
	SUDO_USER=someone run -0 kwork why -i "it's" -p worker --time ,+1s
	has_line "More: sudo kwork offcpu -p worker -i .* --time ,\\+1s$"
}

@test "a poll that a peer ends counts as idle, and the report says that this is not certain" {
	make_sleeps_file | jq -c '(.sleeps[]? | select(.kind == "network")).call = "epoll_wait"' >file
	kwork why -i file -p worker --json >out
	check '(.budget.blocked_ns | is(0)),
		(.not_seen | map(select(test("^whether epoll_wait waits for work or for answers from a,.*:20 "))) | length | is(1))'
}

@test "a recording of a target comes with the command that explains that target" {
	make_sleeps_file >file
	kwork why -i file -p worker -o "it's.kwork" 2>err
	sh -c "$KWORK $(sed -n 's/^To explain this target: kwork//p' err)" | grep '^worker, 1 process'
	kwork why -i file -o machine.kwork 2>err
	run -1 grep target err
}

@test "-I explains each interval, and a target that is absent rules nothing out" {
	make_sleeps_file >file
	kwork why -i file -t 11 -I 1 --json >out
	check -s 'map(.type) | is(["why", "why"])'
	check '(.total_ns | is(1e9)), (total(.budget[]) | is(1e9))'
	run -0 kwork why -i file -p nginx
	has_line '^No task of that target was seen'
	run -1 grep -E 'Ruled out|nothing is holding' <<<"$output"
}

@test "a recording of 0.1.0 is explained, without a word on the sleeps that it never had" {
	kwork why -i "$RECORDING" --json >out
	check '(.subject | is("machine")), (.not_seen | index("sleeps") | at_least(0)), none(.ruled_out[] | select(.kind == "disk"))'
	kwork top -i "$RECORDING" --json | jq '.tasks | max_by(.runtime_ns)' >task
	kwork why -i "$RECORDING" -t "$(jq .tid task)" --json >out
	check --slurpfile task task '(.budget.running_ns | is($task[0].runtime_ns)), (.budget | has("idle_ns") | is(false))'
}

@test "y explains the selected row of a file" {
	make_sleeps_file >file
	open_screen top -i file
	selects worker
	press y
	shows '^worker:11, 1 process, 2.00 s' '^1. 400 ms blocked on the network'
	press y
	shows '\[1 Tasks\]' HISTORY
}

@test "the docs have each threshold of the rules, with its value" {
	sed -nE 's/^\s+([A-Z_]+) = ([0-9]+),.*/\1 \2/p' "$ROOT/src/why/thresholds.h" >code
	[ -s code ]
	# shellcheck disable=SC2016
	sed -nE 's/^\| `([A-Z_]+)` \| ([0-9]+) \|.*/\1 \2/p' "$ROOT/docs/why.md" | diff code -
}
