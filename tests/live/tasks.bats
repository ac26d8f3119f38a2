#!/usr/bin/env bats
# Tasks that come and go, full tables, and the filters and groupings for tasks.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=slow
@test "30,000 short processes lose no row and no time" {
	count=$(host_or_guest 30000 3000)
	kwork top --json -o out -- taskset -c 1 "$LOAD" forks "$count" >used
	# A child's rusage leaves out the end of its exit, and includes interrupts.
	check --argjson count "$count" --argjson used "$(cat used)" --argjson slack "$(host_or_guest 2e6 5e7)" '
		([tasks("short-lived")] | length | is($count + 1)), (.lost.task_table | is(0)),
		([tasks("short-lived")] | sort_by(.start_ns)[1:] | total(.[].runtime_ns) | at_least($used * 0.8)),
		(total(.tasks[] | on_cpu) - total(.cpus[].task_ns) | within(-$slack; $slack))'
}

# bats test_tags=sanitized
@test "a full task table gives an [overflow] row and exact totals, and names --max-tasks" {
	kwork top --max-tasks 4 --json -- "$LOAD" forks 500 >out
	check --argjson slack "$(host_or_guest 2e6 5e7)" '(.lost.task_table | at_least(100)),
		(total(tasks("[overflow]").runtime_ns) | at_least(1e6)),
		(total(.tasks[] | on_cpu) - total(.cpus[].task_ns) | within(-$slack; $slack))'
	run -0 kwork top --max-tasks 4 -- "$LOAD" forks 500
	has_line 'task +\[overflow\]$'
	has_line '--max-tasks'
}

@test "a full work table gives an [overflow] row and exact counts, and names --max-work" {
	kwork report -k workqueue --max-work 1 --json -- bash -c 'refresh_stats 200' >out
	check '(.cpus | length) as $cpus | (runs("[overflow]") | at_least(200 * ($cpus - 1))),
		(runs("[overflow]") + runs("refresh_vm_stats") | at_least(200 * $cpus))'
	run -0 kwork report --max-work 1 -- bash -c 'refresh_stats 200'
	has_line 'workqueue +\[overflow\]$'
	has_line '--max-work'
}

# Here and below, the sleeps set the rate of exits that kwork must keep up with.
# bats test_tags=sanitized,slow
@test "past the limit on rows, exited tasks are summed by name and lose no time" {
	kwork top --max-tasks 1024 --json -o out -- bash -c \
		"for i in {1..30}; do $LOAD forks 200; sleep 0.1; done" >/dev/null
	check --argjson slack "$(host_or_guest 2e6 5e7)" '(.lost.task_ids | at_least(1000)),
		([tasks("short-lived") | select(has("tid") | not)] | length | is(1)), (.tasks | length | within(1; 4400)),
		(total(.tasks[] | on_cpu) - total(.cpus[].task_ns) | within(-$slack; $slack))'
}

@test "when histograms run out, counts stay exact and percentiles are absent" {
	kwork latency -k sched --max-tasks 256 -n sleeper --json -- "$LOAD" sleepers 80 30 >out
	check '(.lost.task_histograms | at_least(1)), (.tasks | each(.latency.count | at_least(25))),
		([.tasks[].latency | select(has("p50_ns") | not)] | length | at_least(1))'
}

# bats test_tags=full
@test "a task that is preempted in the middle of its exec has one row" {
	background taskset -c 1 "$LOAD" bursts 100000000 300 0
	kwork top --json -- taskset -c 1 "$LOAD" runs 500 /bin/true >out
	check '[tasks("true")] | (length | at_least(500)), (length - (map(.tid) | unique | length) | is(0))'
}

# bats test_tags=slow
@test "execs from a thread that is not the leader leak no slot" {
	kwork top --max-tasks 512 --json -- bash -c \
		"for i in {1..30}; do $LOAD thread-exec 20; sleep 0.11; done" >out
	check '(.lost.task_table | is(0)), ([tasks("exe")] | length | at_least(600))'
}

# bats test_tags=sanitized
@test "--by process and --by comm sum the threads" {
	kwork latency --by process --json -- "$LOAD" sleepers 5 20 >out
	check '[tasks("load")] | (length | is(1)), (.[0] | (has("tid") | is(false)), (.latency.count | at_least(100)))'
	kwork top --by comm --json -- "$LOAD" sleepers 5 20 >out
	check '([tasks("sleeper") | .slices] | (length | is(1)), (.[0] | at_least(100))), (.by | is(["comm"]))'
}

@test "-p includes every thread of a process, and -t only the one" {
	background "$LOAD" sleepers 3 100000
	pid=$!
	eventually bash -c "[ \$(grep -l sleeper /proc/$pid/task/*/comm | wc -l) = 3 ]"
	tid=$(grep -l sleeper /proc/"$pid"/task/*/comm | awk -F/ 'NR == 1 { print $5 }')
	kwork latency -p "$pid" -T 0.3 --json >out
	check --argjson pid "$pid" '(.tasks | map(.pid) | is([$pid, $pid, $pid])), (has("work") | is(false))'
	kwork top -t "$tid" -T 0.3 --json >out
	check --argjson tid "$tid" '.tasks | map(.tid) | is([$tid])'
	refused 1 "is a thread, not a process; use -t $tid" kwork top -p "$tid"
}

@test "-C counts only the time that tasks spend on those CPUs" {
	kwork top -C 0 --json -- sh -c "taskset -c 0 $LOAD named here 200 & taskset -c 1 $LOAD named there 200; wait" >out
	check '(total(tasks("here").runtime_ns) | at_least(1.5e8)), none(any_tasks("there")),
		([.cpus[].cpu, .work[].cpu] | unique | is([0]))'
}

@test "--by cpu sums the tasks of each CPU" {
	kwork latency -k sched --by cpu --json -o out -- taskset -c 1 "$LOAD" spinners 2 300 >truth
	check --slurpfile truth truth '.tasks[] | select(.cpu == 1).latency.total_ns | at_least(total($truth[].wait) * 0.99)'
	kwork top --by cpu --json -T 0.2 >out
	check '[.cpus[] | [.cpu, .task_ns]] as $cpus | [.tasks[] | [.cpu, on_cpu]] | sort | is($cpus)'
}

# bats test_tags=sanitized
@test "--cgroup includes descendant cgroups, from the moment that a task moves there" {
	make_cgroups
	kwork top --cgroup "$cgroup" --json -- bash -c "$LOAD named outside 100
		echo \$\$ >$cgroup/inner/cgroup.procs; exec $LOAD named inside 200" >out
	check --arg path "/kwork-test-$$/inner" '(.tasks | each(.cgroup | is($path))), none(any_tasks("outside")),
		(total(tasks("inside").runtime_ns) | at_least(1.5e8))'
}

# bats test_tags=full
@test "a spinner that is moved has its time split between its cgroups, which keep their names" {
	make_cgroups
	spinner moved 1
	spinner=$!
	echo "$spinner" >"$cgroup/cgroup.procs"
	start_kwork top --by cgroup --cgroup "kwork-test-$$" --json
	mkdir "$cgroup/gone"
	# With no switch, only the tick can notice the move. PREEMPT_RT's RCU would starve, and hold it up.
	[[ -z ${KWORK_GUEST:-} || $(uname -v) == *PREEMPT_RT* ]] || chrt -f -p 1 "$spinner"
	sleep 0.3
	echo "$spinner" >"$cgroup/gone/cgroup.procs"
	sleep 0.3
	kill "$spinner"
	eventually rmdir "$cgroup/gone"
	stop_kwork
	check --arg path "/kwork-test-$$" '.tasks | (map(.cgroup) | sort | is([$path, $path + "/gone"])),
		each(.runtime_ns | at_least(1.5e8))'
}
