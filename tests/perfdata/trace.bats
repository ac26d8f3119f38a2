#!/usr/bin/env bats
# Files of `perf kwork record` and `perf sched record`, beside perf's reports and known loads.

source "$BATS_TEST_DIRNAME/perf.bash"

# shellcheck disable=SC2016
REFRESH='for _ in $(seq 20); do echo 1 >/proc/sys/vm/stat_refresh; done'

# Usage: record_work FILE [FLAG...]. 5,000 runs of NET_RX, and 20 of refresh_vm_stats on each CPU.
record_work() {
	perf kwork record -q --no-bpf-event -o "$@" -- taskset -c 0 sh -c "$LOAD udp 5000; $LOAD ptys 20 5; $REFRESH"
}

setup_file() {
	record_work "$BATS_FILE_TMPDIR/work"
}

# Usage: same_rows PATTERN COMMAND [FLAG...]
same_rows() {
	perf kwork "${@:2}" -i "$HOME/work" | grep -E "$1" | sort >theirs
	kwork "${@:2}" -i "$HOME/work" --format perf 2>/dev/null | grep -E "$1" | sort >ours
	[ -s theirs ]
	diff theirs ours
}

# Reads lines of a key, a count and a longest time, and sums them for each key.
sum_runs() {
	awk '{ count[$1] += $2; if ($3 + 0 > longest[$1]) longest[$1] = $3 + 0 }
		END { for (key in count) print key, count[key], longest[key] + 0 }' | sort
}

# Prints the CPU, the count and the longest time of each row of a report.
without_names() {
	LC_ALL=C grep -aoE '\| [0-9]{4} \|.*' | awk -F '|' '{ print $2, $4, $5 }'
}

# perf kwork names a work item after the first function that it saw at that address, and the kernel
# reuses addresses. So each run gets the name from its own start event, as `perf script` prints it.
perf_timehist() {
	perf script -i "$HOME/work" -F trace:cpu,time,event,trace | grep workqueue_execute_start >starts
	perf kwork timehist -i "$HOME/work" | awk '
		function key(cpu, time) { return substr(cpu, 2) + 0 " " time }
		NR == FNR { at = key($1, $2); name[at, starts[at]++] = "(w)" $8; next }
		match($0, /\(w\)[^ ]* +/) {
			at = key($3, $1 ":")
			$0 = sprintf("%s%-" RLENGTH ".29s%s", substr($0, 1, RSTART - 1), name[at, runs[at]++], substr($0, RSTART + RLENGTH))
		}
		{ print }' starts -
}

@test "report has perf's rows for interrupts and softirqs, and their sums for each work function" {
	same_rows '^  [^(].*:[0-9]+ +\||\(s\)' report
	same_rows '\(s\)' report -C 0 -n NET_RX
	perf kwork report -i "$HOME/work" | without_names >theirs
	kwork report -i "$HOME/work" --format perf >ours
	# perf 6.1 has freed the functions' names when it prints a report, and some come out damaged.
	diff <(sum_runs <theirs) <(without_names <ours | sum_runs)
	diff <(perf_timehist | tr -d '[]' | awk '/\(w\)/ { print $4 "@" $3, 1, $5 }' | sum_runs) \
		<(awk -F ' *[|] *' '/\(w\)/ { print $1 "@" $2, $4, $5 }' ours | sum_runs)
	# perf has a row for each of the ptys.
	[ "$(wc -l <theirs)" -ge "$(($(grep -v flush_to_ldisc ours | without_names | wc -l) + 20))" ]
	[ "$(grep -c flush_to_ldisc ours)" -le "$(nproc)" ]
}

@test "latency and timehist have perf's rows" {
	same_rows NET_RX latency
	same_rows NET_RX timehist
	diff <(perf_timehist | grep -E '^ +[0-9]' | cut -c -90 | sort) \
		<(kwork timehist -i "$HOME/work" --format perf | cut -c -90 | grep -E '^ +[0-9]' | sort)
}

@test "work that is queued for another CPU has its latency, which perf loses" {
	kwork latency -i "$HOME/work" --json >out
	check 'work("refresh_vm_stats") | select(.cpu == 1) | .latency.count | is(20)'
	[ "$(perf kwork latency -i "$HOME/work" | awk -F '|' '/refresh_vm_stats.*\| 0001/ { sum += $4 } END { print sum + 0 }')" -lt 20 ]
}

@test "values that the file lacks are absent, and the report says so" {
	kwork report -i "$HOME/work" --json >out
	check '(work("refresh_vm_stats") | [has("queue", "cpu_ns"), (.runtime | has("self_ns", "asleep_ns"))] | any | is(false)),
		(work("NET_RX").runtime.self_ns | at_least(1)), (.cpus[0] | keys | is(["cpu", "irq_ns", "softirq_ns"]))'
	run kwork report -i "$HOME/work"
	has_line '^ +- +- .* refresh_vm_stats'
	has_line '^Note: The file has no sched events'
	run kwork latency -i "$HOME/work"
	has_line '^Note: Work latency starts at activation'
	run kwork top -i "$HOME/work"
	has_line '^  0 +- +[0-9.]+% +[0-9.]+% +- '
	run kwork top -i "$HOME/work" --format perf
	has_line '^%Cpu\(s\): +- id, +[0-9.]+% hi'
	refused 1 'has no sched events' kwork latency -k sched -i "$HOME/work"
	refused 1 'has no sched events' kwork blame -i "$HOME/work"
	record_tree samples
	refused 1 'kwork profile. shows its samples' kwork top -i samples
}

@test "a live run and perf, at the same time, agree on a known load" {
	start_kwork record -o live.kwork
	record -a -R -c 1 -m 2048 -o data -e 'irq:*,workqueue:*,sched:sched_switch,sched:sched_wakeup*' -- \
		taskset -c 0 sh -c "$LOAD udp 5000; $REFRESH; $LOAD named steady 200; $LOAD bursts 100 500 100" >/dev/null
	stop_kwork
	for file in live.kwork data; do
		kwork top -i $file --json
		kwork latency -k all -i $file --json
	done >out
	check -s '.[0] as $live | .[2] as $file | .[1] as $live_waits | .[3] as $file_waits
		| (($live, $file) | (runs("NET_RX") | within(5000; 5100)), (work("refresh_vm_stats") | .runtime.count | is(20))),
		($file | work("refresh_vm_stats") | (.queue | is($live | first(work("refresh_vm_stats").queue))), (.runtime.self_ns | at_least(1))),
		(total($file | tasks("steady").runtime_ns) | near(total($live | tasks("steady").runtime_ns); 10)),
		(($live.lost.switch_events + $file.lost.switch_events) as $lost
			| total($file | tasks("steady").slices) - total($live | tasks("steady").slices),
				total($file_waits | tasks("steady").latency.count) - total($live_waits | tasks("steady").latency.count)
			| within(-$lost; $lost)),
		(total($file_waits | work("refresh_vm_stats").latency.count) | is(total($live_waits | work("refresh_vm_stats").latency.count)))'
}

@test "a file of perf sched has the kernel's own run and wait times, and blames the competing tasks" {
	perf sched record -q --no-bpf-event -o data -- taskset -c 1 "$LOAD" spinners 3 150 >truth
	kwork top -i data --json >out
	kwork latency -i data --json >>out
	check -s --slurpfile truth truth '. as [$top, $waits] | $truth | each(. as $child
		| ($top.tasks[] | select(.tid == $child.tid)) as $ran
		| ($waits.tasks[] | select(.tid == $child.tid).latency) as $waited
		| ($ran.runtime_ns + $waited.total_ns | near($child.run + $child.wait; 15)),
		($waited.count | within($ran.slices - $top.lost.switch_events; $ran.slices)),
		($ran.slices | within($child.slices - $top.lost.switch_events; $child.slices + 3)))'
	kwork blame -i data --json >out
	check --slurpfile truth truth 'adds_up, (delay(.victim.tid == $truth[0].tid and .tid == $truth[1].tid) | within(1e8; 3e8))'
	kwork timehist -i data --min 500us --json >out
	check -s 'map(select(.type == "event")) | each(.latency_ns as $wait | total(.blame[].delay_ns) | is($wait))'
}

@test "piped, compressed and directory-format files hold the same runs, and need no root" {
	record_work - >piped
	record_work packed -z
	record_work parts --threads
	for file in piped packed parts; do
		kwork report -i $file --json >out
		check '(runs("NET_RX") | within(5000; 5100)), (work("refresh_vm_stats") | .runtime.count | is(20))'
	done
	diff <(kwork report -i "$HOME/work") <(as_nobody report -i "$HOME/work")
}

@test "a recording converted from a perf.data gives the same in every view, and diff reads both" {
	record -a -R -c 1 -m 1024 -o data -e 'irq:*,workqueue:*,sched:sched_switch,sched:sched_waking,sched:sched_migrate_task' -- \
		taskset -c 1 sh -c "$LOAD udp 500; $LOAD spinners 2 20" >/dev/null
	kwork report -i "$HOME/work" -o work.kwork
	diff <(kwork report -i "$HOME/work") <(kwork report -i work.kwork)
	kwork record -i data -o data.kwork
	# Only the recording has measured sleeps, and so only its notes can tell of a lost wakeup.
	notes=/dev/stdout
	[ "$(kwork offcpu -i data.kwork --json | jq .lost.wakeups)" = 0 ] || notes=/dev/null
	for command in top report 'latency -k all' blame 'timehist -k all'; do
		# shellcheck disable=SC2086
		diff <(kwork $command -i data --format csv 2>$notes) <(kwork $command -i data.kwork --format csv 2>$notes)
	done
	kwork diff data.kwork "$HOME/work" --no-scale --json >out
	check '.work[] | select(.name == "NET_RX") | .after_ns > .before_ns | is(true)'
}

@test "timehist -g has the chains that perf recorded" {
	record -R -c 1 -g -o data -e irq:softirq_entry,irq:softirq_exit -- "$LOAD" udp 5
	kwork timehist -i data -g --max-stack 40 -n NET_RX >out
	[ "$(grep -c 'NET_RX .*udp_sendmsg.* <- main' out)" = 5 ]
	grep '^Note: The file was recorded without -a' out
}

@test "a file truncated before its tracepoint formats uses the running kernel's, or says why it cannot" {
	head -c $(($(stat -c %s "$HOME/work") / 2)) "$HOME/work" >half
	kwork report -i half --json >out
	check '(.lost.cut_files | is(1)), (runs("NET_RX") | within(500; 5100))'
	kwork report -i half --time ,+1ms --json >out
	check '.lost.cut_files | is(1)'
	refused 1 'ends before the formats of its tracepoints' as_nobody report -i half
}
