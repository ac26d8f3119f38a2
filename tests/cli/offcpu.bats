#!/usr/bin/env bats
# kwork offcpu on a file, whose numbers are fixed.

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../sleeps.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_sleeps_file >file
}

@test "the table joins a sleep that spans an edge, and puts idle time last" {
	kwork offcpu -i file >out
	diff - out <<-'EOF'
		2.00 s on 1 CPU. Asleep for 3.20 s in all, 2.00 s of it idle. Nothing lost.
		From 2026-01-31T12:00:00.000Z to 12:00:02.000Z.

		worker:11  2.00 s: running 30%, waiting for a CPU 10%, asleep 60%
		SHARE    TIME  COUNT    WORST  KIND     CALL      WOKEN BY
		40.0%  800 ms      1   800 ms  lock     futex     worker:12
		20.0%  400 ms      8  50.0 ms  network  recvfrom  a,\x1b:20

		a,\x1b:20  2.00 s: running 0%, waiting for a CPU 0%, asleep 100%
		 SHARE    TIME  COUNT   WORST  KIND  CALL    WOKEN BY
		100.0%  2.00 s      1  2.00 s  idle  accept  (still asleep)
	EOF
	kwork offcpu -i file -S | grep -x 'all tasks  4.00 s: running 15%, waiting for a CPU 5%, asleep 80%'
}

@test "a sleep that is open at the end of the chosen time has no waker" {
	kwork offcpu -i file -I 1 --json >out
	check -s 'map([sleeps("worker") | select(.kind == "lock") | [.total_ns, .open, .waker_tid]]) | is([[[4e8, true, null]], [[4e8, null, 12]]])'
}

@test "filters pick sleepers and keep their wakers, and groupings apply to both" {
	kwork offcpu -i file -p 10 --json >out
	check '([.tasks[].tid] | is([11])), ([.sleeps[].waker_tid] | is([12, 20]))'
	kwork offcpu -i file --cgroup /2 --json >out
	check '[.sleeps[] | [.tid, .count, .total_ns]] | is([[20, 1, 2e9]])'
	kwork offcpu -i file --by process --json >out
	check '[.sleeps[] | [.pid, .waker_pid, .waker_tid]] | is([[10, 10, null], [10, 20, null], [20, null, null]])'
	kwork offcpu -i file -s count --json >out
	check '[.sleeps[].count] | is([8, 1, 1])'
}

@test "CSV has a line for each row of sleeps, with names as text" {
	kwork offcpu -i file --format csv >out
	python3 -c 'import csv, json; print(json.dumps(list(csv.DictReader(open("out")))))' >rows && mv rows out
	check 'map([.kind, .call, .total_ns, .idle]) | is([["lock", "futex", "800000000", "no"], ["network", "recvfrom", "400000000", "no"],
		["network", "accept", "2000000000", "yes"]])'
}

@test "diff finds the sleep that grew" {
	make_sleeps_file 2 >slower
	kwork diff file slower --json >out
	check '.sleeps[0] | [.class, .name, .delta_ns] | is(["network", "worker", 4e8])'
}

@test "what offcpu cannot do is refused, with the way to get it" {
	refused 1 'has no sleeps.*record --off-cpu' kwork offcpu -i "$ROOT/tests/recordings/1.kwork"
	refused 1 'record --off-cpu' kwork profile --off-cpu -i "$ROOT/tests/recordings/1.kwork"
	refused 1 'record --off-cpu' kwork timehist --state asleep -i "$ROOT/tests/recordings/1.kwork"
	refused 2 'groups --by thread' kwork offcpu --by cpu -- true
	refused 2 'sleeps of tasks' kwork offcpu -k irq -- true
	refused 2 'running.*waiting.*asleep' kwork timehist --state dozing -- true
	refused 2 'walk-budget' kwork profile --off-cpu --walk-budget 0 -- true
}
