#!/usr/bin/env bats
# What only the arm64 guest shows, which also has an emulated cycle counter.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# On arm64 such a read takes a real page fault, which may sleep. Under the runqueue lock that hangs the machine.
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

@test "cycles is the default event, and stacks with signed return addresses are whole" {
	kwork profile -F 200 --json -o out -- "$FIXTURES/frames" churn 2000
	check '(.profile.events | is(["cycles"])), (samples(true) | at_least(100)),
		(share(.names[-1] | test("^(_start|thread_start|libc.so.6\\+0x.*)$")) | at_least(95))'
}

@test "without pseudo-NMIs no cycle is sampled in another IRQ's handler, so -k irq is refused" {
	kwork profile -a -F 500 -s context --json -o out -- taskset -c 0 bash -c 'refresh_stats 2000'
	check '(samples(true) | at_least(100)), none(stacks.context | select(startswith("irq:")))'
	refused 2 'cycles cannot sample a hard IRQ.*irqchip.gicv3_pseudo_nmi=1' kwork profile -k irq -T 1
}

@test "serve's profiles are of CPU time, although there are counters" {
	background "$KWORK" serve --no-blame --profile
	eventually wget -q -O profile 'http://127.0.0.1:9477/debug/pprof/profile?seconds=1'
	zcat profile >out
	grep -qa nanoseconds out
	run -1 grep -qa cycles out
}
