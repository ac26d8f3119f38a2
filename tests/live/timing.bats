#!/usr/bin/env bats
# Times against the scheduler's own and against loads with known answers.
# bats file_tags=timing

source "$BATS_TEST_DIRNAME/../helpers.bash"

# The kernel's run time includes interrupts, and kwork's does not. It also excludes steal, which kwork
# cannot do on every kernel: `stolen` is the allowance for that.
SLACK='def stolen: if .cpus[0] | has("stolen_ns") then 0 else total(.cpus[].steal_ns) + 1e7 end;'

@test "a socket filter's spinning is NET_RX self time, and not the sender's" {
	kwork top --json -o out -- taskset -c 1 "$LOAD" udp-filtered 5000 100 >spun
	mv out filtered
	kwork top --json -o out -- taskset -c 1 "$LOAD" udp-filtered 5000 0 >/dev/null
	check --slurpfile filtered filtered --argjson spun "$(cat spun)" \
		--argjson percent "$(host_or_guest 5 25)" "$SLACK"'
		def softirq: total(work("NET_RX").runtime.self_ns);
		def sender: total(tasks("load").runtime_ns);
		($spun | at_least(5000 * 100000)),
		(($filtered[0] | softirq) - softirq | near($spun; $percent)),
		(($filtered[0] | sender) - sender | within(-infinite; $spun * $percent * 2 / 100 + ($filtered[0] | stolen)))'
}

# The oracle is the trace events of the same run. Only PREEMPT_RT preempts a softirq.
@test "interrupts that land in a softirq are in its total, and not in its self time" {
	kwork timehist -k irq,softirq -C 1 --min 0 --json -o run.kwork -- taskset -c 1 "$LOAD" udp-filtered 100 5000 >events
	kwork report -i run.kwork --json >out
	check --slurpfile events events '[$events | events | select(.name == "NET_RX")] as $runs
		| [$events | events | select(.class == "irq") | select(. as $irq | any($runs[]; .start_ns <= $irq.start_ns and $irq.end_ns <= .end_ns))]
		as $nested | ($nested | length | at_least(20)),
		(total($nested[].self_ns) as $irq | work("NET_RX").runtime | (.asleep_ns // 0) as $preempted
			| .total_ns - .self_ns | within($irq; $irq + $preempted))'
}

# Each tick raises SCHED and RCU again while NET_RX holds them up for 25 ms. Counted from the last
# raise, a latency would be at most one tick. Counted from the first, most exceed 10 ms.
@test "a softirq waits from its first raise since it last ran" {
	kwork latency -C 1 --json -o out -- taskset -c 1 "$LOAD" udp-filtered 40 25000 >/dev/null
	check '[any_work("SCHED", "RCU").latency.max_ns] | max | at_least(1e7)'
	check 'work("NET_RX").latency.p50_ns | within(0; 5e6)'
}

# The queuer times its own writes, and spaces them so that they do not all fall between two softirqs.
# Under PREEMPT_RT the kworker preempts the softirq, and hardly waits.
@test "work that is held up by long softirqs has a latency as long as its queuer's wait" {
	background nice -n -10 taskset -c 1 "$LOAD" udp-filtered 100000 25000
	eventually sh -c "grep -qs '^prog_type' /proc/$!/fdinfo/*"
	kwork latency -k workqueue --json -o out -- nice -n -20 taskset -c 0 bash -c 'for _ in {1..20}; do
		sleep 0.01; start=${EPOCHREALTIME/[.,]}; refresh_stats 1; ((us += ${EPOCHREALTIME/[.,]} - start))
		done; echo "${us}000"' >waited
	[[ $(uname -v) == *PREEMPT_RT* ]] && least=0 || least=$(host_or_guest 0.6 0.15)
	check --argjson waited "$(<waited)" --argjson least "$least" '
		(total(work("refresh_vm_stats").latency.total_ns) | at_least($waited * $least)),
		(work("refresh_vm_stats") | select(.cpu == 1).latency | (.count | is(20)), (.total_ns | within(5e7 * $least; $waited)))'
}

@test "work that sleeps has a self time far below its total" {
	has_cleaned_up() {
		read_kwork && check -s --argjson count "$1" '.[-1] | runs("cleanup_net") | at_least($count)' >/dev/null
	}
	start_kwork report --json
	for count in 1 2 3; do
		unshare --net true
		eventually has_cleaned_up $count
	done
	stop_kwork
	check -s --argjson share "$(host_or_guest 0.3 0.7)" '.[-1] | [work("cleanup_net").runtime]
		| total(.[].total_ns) as $total | total(.[].self_ns) as $self | ($total | at_least(1e6)),
		($self | within(1; $total * $share)), ($self + total(.[].asleep_ns) | near($total; 10))'
}

@test "two spinners on one CPU agree with their schedstat in run time" {
	kwork top -C 1 --json -o out -- taskset -c 1 "$LOAD" spinners 2 1000 >truth
	check --slurpfile truth truth "$SLACK"'. as $result | $truth
		| each(. as $task | total($result.tasks[] | select(.tid == $task.tid).runtime_ns)
			| within($task.run * 0.995 - ($result | interrupts); $task.run * 1.005 + ($result | stolen)))'
}

@test "two spinners on one CPU agree with their schedstat in wait" {
	kwork latency -k sched --json -o out -- taskset -c 1 "$LOAD" spinners 2 1000 >truth
	check --slurpfile truth truth --argjson percent "$(host_or_guest 0.5 2)" '. as $result | $truth
		| each(. as $task | total($result.tasks[] | select(.tid == $task.tid).latency.total_ns)
			| near($task.wait; $percent))'
}

# The spinner runs for all of each interval, less interrupts and its wait in schedstat.
@test "a task that never switches has its time in every interval" {
	spinner lone 1 nice -n -20
	lone=$!
	read -r _ before _ <"/proc/$lone/schedstat"
	taskset -c 0 "$KWORK" top -C 1 -I 200ms -T 1 --json >out
	gets_cpu "$lone"
	read -r _ after _ <"/proc/$lone/schedstat"
	check -s --argjson waited $((after - before)) --argjson slack "$(host_or_guest 2e6 1e7)" "$SLACK"'(length | is(5)),
		each((window - interrupts) as $left | ($slack * (1 + .lost.switch_events)) as $slack
			| total(tasks("lone") | on_cpu) | within($left - $waited - $slack; $left + $slack)),
		(total(.[].cpus[].idle_ns) | within(0; 1e6))'
}

@test "the rows of tasks and work add up to the CPUs' time" {
	kwork top --json -- sh -c "$LOAD udp 20000 & $LOAD ptys 100 100 & $LOAD forks 500; wait" >out
	check --argjson slack "$(host_or_guest 2e6 5e7)" '
		def apart(rows; cpus): total(rows) - total(cpus) | within(-$slack; $slack);
		def class($class): .work[] | select(.class == $class).cpu_ns;
		apart(.tasks[] | on_cpu; .cpus[].task_ns), apart(class("softirq"); .cpus[].softirq_ns),
		apart(class("irq"); .cpus[].irq_ns),
		apart(.tasks[].cpu_ns, .tasks[].stolen_ns // 0, .work[].cpu_ns; .cpus[] | .task_ns + .softirq_ns + .irq_ns)'
}

@test "a kworker's time is shown by the function that it ran" {
	kwork top --json -- "$LOAD" ptys 100 100 >out
	check 'total(work("flush_to_ldisc").cpu_ns) as $flush | ($flush | at_least(1e6)),
		(total(.tasks[] | select(.comm | test("^kworker")) | .runtime_ns - .cpu_ns) | at_least($flush * 0.99))'
}

# Each program prints the task's CPU clock as it starts and as it ends. Each exec lies between two readings.
@test "a task that renames itself and then execs has each program's time under its last name" {
	kwork top -C 1 --json -o out -- taskset -c 1 "$LOAD" lives 300 >clock
	check --slurpfile clock clock --argjson exit "$(host_or_guest 3e6 3e7)" "$SLACK"'
		$clock as [$start, $before_exec, $after_exec, $finish] | stolen as $stolen | interrupts as $interrupts
		| def between($least; $most): within($least * 0.995 - $interrupts; $most * 1.005 + $stolen);
		[tasks("renamed"), tasks("exe")] | (map(.tid) | unique | length | is(1)), (length | is(2)),
		(.[0].runtime_ns | between($before_exec - $start; $after_exec)),
		(.[1].runtime_ns | between($finish - $after_exec; $finish - $before_exec + $exit))'
}

@test "the maximum and its timestamp are those of the one long run" {
	start_kwork report -n NET_RX --by name --json
	"$LOAD" udp 500
	read_kwork
	"$LOAD" udp-filtered 1 15000 >spun
	read_kwork
	"$LOAD" udp 500
	stop_kwork
	check -s --argjson spun "$(cat spun)" '.[0].end_ns as $from | .[1].end_ns as $to | .[2].work[0].runtime
		| (.max_ns | at_least($spun)), (.p50_ns | within(1; $spun / 10)),
		(.max_start_ns | within($from; $to - $spun))'
}

@test "percentiles of a known duration are within 7%" {
	kwork report -n NET_RX --by name --json -o out -- "$LOAD" udp-filtered 400 2500 >/dev/null
	check --argjson overhead "$(host_or_guest 2e4 5e5)" \
		'.work[0].runtime.p50_ns | within(2.5e6 * 0.93; (2.5e6 + $overhead) * 1.07)'
}
