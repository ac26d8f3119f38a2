#!/usr/bin/env bats
# Counts against the kernel's own and against loads with known answers. Most run in every guest.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Prints {"NAME:CPU": COUNT} from /proc/softirqs and /proc/interrupts, in kwork's names.
kernel_counts() {
	awk 'BEGIN { printf "{"; name["LOC:"] = "local_timer"; name["RES:"] = "reschedule"
			name["CAL:"] = "call_function"; name["IWI:"] = "irq_work" }
		FNR == 1 { for (n = 1; n <= NF; n++) cpu[n] = substr($n, 4); cpus = NF; next }
		FILENAME ~ /softirqs/ || $1 ~ /^[0-9]/ || $1 in name {
			key = $1 in name ? name[$1] ":" : $1
			for (n = 1; n <= cpus; n++) printf "%s\"%s%s\":%s", comma++ ? "," : "", key, cpu[n], $(n + 1)
		}
		END { print "}" }' /proc/softirqs /proc/interrupts
}

# bats test_tags=exact
@test "counts agree with /proc/softirqs and /proc/interrupts" {
	start_kwork report -k irq,softirq --json
	read_kwork && kernel_counts >before && read_kwork
	"$LOAD" udp 2000
	"$LOAD" ptys 10 100
	"$LOAD" spinners 2 100 >/dev/null
	read_kwork && kernel_counts >after && stop_kwork
	# Some host kernels do not run BPF programs for a few events. The guests' kernels always do.
	check -s --slurpfile before before --slurpfile after after \
		--argjson short "$(host_or_guest 20 1)" '
		def key: if .class == "softirq" or (.name | test("^(local_timer|reschedule|irq_work)$"))
			then .name elif .name | test("^call_function") then "call_function" else .id end;
		def counts: reduce (.work[] | { key: "\(key):\(.cpu)", name, n: .runtime.count }) as $row
			({}; .[$row.key][$row.name] += $row.n)
			| with_entries(.value = if .key | test("^call") then .value | add else [.value[]] | max end);
		map(counts) as [$a, $b, $c, $d] | $after[0] | to_entries
		| each(.key as $k | (.value - $before[0][$k]) as $kernel
			| try ($kernel | within(($c[$k] // 0) - ($b[$k] // 0) - 1;
				($d[$k] // 0) - ($a[$k] // 0) + ([$short, $kernel / 1000] | max)))
			catch error("\($k): \(.)"))
		| add | at_least(2000)'
}

# bats test_tags=exact
@test "N loopback sends are N runs of NET_RX, on the sender's CPU, also with -C 0,1" {
	kwork report -C 0,1 --json -- taskset -c 1 "$LOAD" udp 3000 >out
	check --argjson others "$(host_or_guest 100 0)" '
		(total(work("NET_RX") | select(.cpu == 1).runtime.count) | within(3000; 3000 + $others)),
		(work("NET_RX") | .id | is(3)), ([.cpus[].cpu] | is([0, 1]))'
}

# bats test_tags=exact
@test "N loopback sends are N latencies of NET_RX" {
	kwork latency -k softirq --json -- "$LOAD" udp 3000 >out
	check --argjson others "$(host_or_guest 100 0)" '
		total(work("NET_RX").latency.count) | within(3000; 3000 + $others)'
}

# bats test_tags=exact
@test "ten round trips on each of 400 ptys are 4,000 runs of flush_to_ldisc" {
	kwork report --json -- "$LOAD" ptys 400 10 >out
	check --argjson others "$(host_or_guest 20 0)" '
		(runs("flush_to_ldisc") | within(4000; 4000 + $others)),
		([work("flush_to_ldisc")] | each(.queue | test("^events_(unbound|dfl)") | is(true)))'
}

# bats test_tags=exact
@test "N writes to stat_refresh are N latencies on every CPU, queued by the writer" {
	kwork latency --by name,cpu,queue,queuer --json -- taskset -c 0 bash -c 'refresh_stats 300' >out
	check '(.cpus | length) as $cpus | [work("refresh_vm_stats")]
		| (length | is($cpus)), each([.latency.count, .queuer, .queuer_class] | is([300, "bash", "task"]))'
}

@test "a work item that is queued again as it starts has a latency for each run" {
	kwork record -- "$LOAD" pty-flood "$(host_or_guest 500000 20000)" 1
	kwork report -i out.kwork --json >ran
	kwork latency -i out.kwork --json >out
	check --slurpfile ran ran '($ran[0] | runs("flush_to_ldisc") | at_least(10)) as $runs
		| total(work("flush_to_ldisc").latency.count) | within($runs - 2; $runs)'
}

# bats test_tags=full
@test "a delayed work item is queued by the timer softirq, not by the task it interrupts" {
	kwork report --by name,queuer --json -T 2.5 -- "$LOAD" spinners 2 9000 >out
	check '[work("vmstat_shepherd")] | each([.queuer, .queuer_class] | is(["TIMER", "softirq"]))'
}

# bats test_tags=exact
@test "a task waits once for each time it gets a CPU, also if preempted on its way to sleep" {
	kwork latency -k sched --json -o out -- taskset -c 1 "$LOAD" pollers 2 200 >truth
	check --slurpfile truth truth --argjson short "$(host_or_guest 10 0)" '. as $result | $truth
		| each(. as $task | total($result.tasks[] | select(.tid == $task.tid).latency.count)
			| within($task.slices - $short; $task.slices))'
}

# bats test_tags=exact
@test "each CPU's parts add up to each interval, and nothing is negative or unpaired" {
	kwork top -I 100ms --json -- sh -c "$LOAD udp 5000 & $LOAD ptys 20 50; $LOAD forks 50; wait" >out
	check -s --argjson unpaired "$(host_or_guest 20 0)" '
		each(window as $window | .cpus | each(.task_ns + .softirq_ns + .irq_ns + .idle_ns | is($window))),
		(map(.lost.negative_time) | add | is(0)), (map(.lost.unpaired) | add | within(0; $unpaired))'
}

# bats test_tags=guest
@test "the intervals follow one another, and add up to the whole run" {
	kwork report -I 20ms --json -- bash -c "$LOAD udp 20000 & refresh_stats 500; wait
		for _ in 1 2 3 4; do sleep 0.1; done" >out
	check -s --argjson others "$(host_or_guest 100 0)" '
		(length | at_least(3)), ([.[1:][].start_ns] as $starts | [.[:-1][].end_ns] | is($starts)),
		(map(runs("NET_RX")) | add | within(20000; 20000 + $others)),
		((.[0].cpus | length) as $cpus | map(runs("refresh_vm_stats")) | add | is(500 * $cpus))'
}

# bats test_tags=guest,slow
@test "every program loads with every option on" {
	local sleeper=(taskset -c 0 "$LOAD" bursts 5 2000 100)
	kwork top -C 0 --by cgroup,queuer --json -- "${sleeper[@]}" >out
	check '.tasks | length | at_least(1)'
	kwork latency -k all -C 0 --by cgroup,queuer --json -- "${sleeper[@]}" >out
	check '.tasks | length | at_least(1)'
	kwork latency -k sched --by cpu --json -- "${sleeper[@]}" >out
	check '.tasks | each(.cpu | at_least(0))'
	kwork profile -C 0 -s context,cgroup,cpu --json -- taskset -c 0 "$LOAD" spin 100 >out
	check '.profile.stacks | each(.cpu | is(0))'
	kwork profile -- "$LOAD" spin 100 | grep '%  load '
	kwork blame -C 1 --by comm,cgroup --min 0 --json -- taskset -c 1 "$LOAD" spinners 2 100 >out
	check 'adds_up'
	kwork timehist -k all -C 1 --min 100us -g --json -- taskset -c 1 "$LOAD" spinners 2 100 | cat >out
	check -s '[events | select(.blame and .frames)] | length | at_least(1)'
	kwork record -C 1 -T 0.1
	kwork record --full --wakers -C 0 -f -- "${sleeper[@]}"
	kwork why -p "load,$$" -u 0 --pod none -T 0.1
	kwork timehist -k all --state asleep,running,waiting -C 0 -g --min 1ms --json -- "${sleeper[@]}" | cat >out
	check -s '[events | select(.state == "asleep" and .frames)] | length | at_least(1)'
}

# bats test_tags=full
@test "inside a PID namespace, -p takes and prints that namespace's ids" {
	unshare --pid --fork --mount-proc sh -c \
		"$LOAD named inside 600000 & echo \$! >pid; exec $KWORK top -p \$! -T 0.5 --json" >out
	check --argjson pid "$(cat pid)" '($pid | is(2)), (.tasks | each([.tid, .pid] | is([2, 2]))),
		(total(tasks("inside").runtime_ns) | at_least(1e7))'
}
