#!/usr/bin/env bats
# What only the arm64 guest shows, which also has an emulated cycle counter.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# There the fault is a real one, which may sleep, and under the scheduler's lock stops the machine.
@test "no program reads through a null pointer" {
	make_cgroups
	background "$KWORK" profile -a -e page-faults:k -c 1 --json -o faults 2>said
	watcher=$!
	eventually grep -qs '^Measuring' said
	for command in 'record --blame --min 0' "timehist -k all -g --min 200us --cgroup $cgroup" "blame --by cgroup --cgroup $cgroup"; do
		# shellcheck disable=SC2086
		kwork $command -- sh -c "$LOAD forks 20; echo 0 >$cgroup/cgroup.procs; $LOAD thread-exec 3; $LOAD spinners 3 50" >/dev/null
	done
	kill -INT $watcher
	wait $watcher
	mv faults out
	check '(samples(true) | at_least(10)), ([stacks | select(any(.names[]; test("^bpf_(prog_[0-9a-f]{16}|trace_run)"))).names] | is([]))'
}

@test "an IPI counts once" {
	ipis() {
		awk '/^IPI/ { sum += $2 + $3 } END { print sum }' /proc/interrupts
	}
	outside=$(ipis)
	start_kwork report -k irq --json
	inside=$(ipis)
	taskset -c 0 bash -c 'refresh_stats 1000'
	inside=$(($(ipis) - inside))
	stop_kwork
	check --argjson least "$inside" --argjson most "$(($(ipis) - outside))" '($least | at_least(500)), ($most | within(0; 1.9 * $least)),
		(runs("IPI") | within($least - 2; $most))'
}

@test "cycles are the usual event, and their stacks are whole with signed return addresses" {
	kwork profile -F 200 --json -o out -- "$FIXTURES/frames" churn 2000
	check '(.profile.events | is(["cycles"])), (samples(true) | at_least(100)),
		(share(.names[-1] | test("^(_start|thread_start|libc.so.6\\+0x.*)$")) | at_least(95))'
}
