#!/usr/bin/env bats
# Blame where the culprits are known.

source "$BATS_TEST_DIRNAME/../helpers.bash"

blame() {
	kwork blame --json -o out "$@"
	check adds_up
}

ping_pong() {
	background taskset -c 1 "$LOAD" ping-pong
	eventually grep -qs ping-pong "/proc/$!/comm"
}

# bats test_tags=timing
@test "hogs at nice 0 and nice 5 share the blame as their weights do, and one on another CPU has none" {
	spinner heavy 1
	spinner light 1 nice -n 5
	spinner elsewhere 0
	spinner victim 1
	blame -p $! -T 3
	check '(100 * delay(.name == "heavy") / delay(.name == "heavy" or .name == "light") | within(73.3; 77.3)),
		(delay(.name == "elsewhere") | is(0)), (.victims | map(.comm) | is(["victim"]))'
}

# bats test_tags=timing
@test "at --min 0 the total is the wait in schedstat" {
	blame --min 0 -- taskset -c 1 "$LOAD" spinners 2 1000 >truth
	check --slurpfile truth truth '. as $result | $truth
		| each(. as $task | $result | delay(.victim.tid == $task.tid) | near($task.wait; 2))'
	check '(delay(true) - total(.tasks[].latency.total_ns) | is(0)), (.lost.unsplit_waits | is(0))'
}

# bats test_tags=full
@test "a wait during which the victim is moved to another cgroup is blamed too" {
	make_cgroups
	spinner hog 1
	# shellcheck disable=SC2016
	blame --min 0 --by cgroup -- bash -c 'taskset -c 1 "$0" named victim 600000 &
		for _ in {1..5}; do for to in "$1/inner" "$1"; do echo $! >"$to/cgroup.procs"; sleep 0.01; done; done
		kill $!; wait' "$LOAD" "${cgroup:?}"
	check '([.tasks[] | select(.cgroup | endswith("/inner"))] | total(.[].latency.count) | at_least(2)),
		(delay(true) - total(.tasks[].latency.total_ns) | is(0))'
}

# bats test_tags=full
@test "a wait that moves a task into --cgroup is blamed on [unknown], and counted as a loss" {
	make_cgroups
	spinner hog 1
	spinner victim 1 nice -n 5
	victim=$!
	start_kwork blame --min 0 --cgroup "$cgroup/inner" --json
	for _ in {1..10}; do
		for to in "$cgroup" "$cgroup/inner"; do
			echo "$victim" >"$to/cgroup.procs"
			gets_cpu "$victim"
			sleep 0.02
		done
	done
	kill -STOP "$victim"
	eventually grep -qs '^State:.T' "/proc/$victim/status"
	stop_kwork
	kill -CONT "$victim"
	check 'adds_up, (delay(true) - total(.tasks[].latency.total_ns) | is(0)),
		(delay(.class == "unknown") | at_least(1)), (.lost.unsplit_waits | at_least(1))'
}

# bats test_tags=slow
@test "a wait during the command's exec is blamed too" {
	for _ in {1..20}; do
		taskset -c 1 "$KWORK" blame --min 0 --json -o out -- true
		check 'delay(true) - total(.tasks[].latency.total_ns) | is(0)'
	done
}

# bats test_tags=timing
@test "beside a UDP sender, NET_RX is blamed for its own time and the sender only for the rest" {
	spinner victim 1
	victim=$!
	start_kwork top -C 1 --json
	kwork blame -p "$victim" --json -o blamed -- taskset -c 1 "$LOAD" udp-filtered 10000 100 >/dev/null
	stop_kwork
	# Blame is wall time. The sender's stolen time is in its own share, or in that of its softirqs.
	check --slurpfile blamed blamed '
		(total(work("NET_RX").cpu_ns) | at_least(1e9)) as $softirq | total(tasks("load").runtime_ns) as $sender
		| total(tasks("load") | on_cpu) as $with_stolen
		| $blamed[0] | (delay(.class == "softirq" and .name == "NET_RX") | near($softirq; 3)),
		(delay(.name == "load") | within(0.9 * $sender; 1.1 * $with_stolen)),
		(delay(.name == "local_timer" or .name == "arch_timer") | at_least(1))'
}

# The victim runs between any two work items, so each is in a wait of its own.
@test "a kworker is blamed by its work function" {
	spinner victim 1
	blame -p $! --min 0 -- taskset -c 0 timeout 60 bash -c "for _ in {1..100}; do
		refresh_stats 1; read -r before </proc/$!/schedstat; until has_run_since $! \"\$before\"; do :; done; done"
	check '.lost.switch_events as $lost | [.blame[] | select(.name == "refresh_vm_stats")]
		| each((.class | is("workqueue")), (.waits | within(100 - $lost; 100)))'
}

# Not tagged timing: an emulator switches so slowly that the share of [unknown] can pass 1%.
# bats test_tags=sanitized,slow
@test "beside a pipe ping-pong no delay is [unknown], even for a victim at nice 19" {
	ping_pong
	for nice in 0 19; do
		spinner "nice$nice" 1 nice -n $nice
		blame -p $! -T 3
		check '(blamed(.class == "unknown") | within(0; 0.5)),
			([.blame[] | select(.name == "ping-pong").delay_ns] | (length | is(2)), (min / max | at_least(0.5)))'
	done
	check '.victims[0].max_ns | at_least(5e7)'
}

# At these weights the victim hardly runs beside the hog, so each wait there ends only after the move.
# bats test_tags=timing
@test "a victim that waits behind a hog and is then moved to an idle CPU blames the hog" {
	spinner victim 0 chrt --idle 0
	victim=$!
	start_kwork blame -p "$victim" --json
	spinner hog 1 nice -n -20 # last, or it may starve kwork's start too
	for _ in 1 2 3 4 5; do
		taskset -pc 0 "$victim" >/dev/null
		gets_cpu "$victim"
		taskset -pc 1 "$victim" >/dev/null
		sleep 0.3
	done
	taskset -pc 0 "$victim" >/dev/null
	gets_cpu "$victim"
	stop_kwork
	# Other tasks may delay the victim on CPU 0, and are rightly blamed for that.
	check 'adds_up, (delay(.class == "idle" or .class == "unknown") / delay(.name == "hog") | within(0; 0.1)),
		(delay(.name == "hog") | at_least(1e9)), (.victims[0].max_cpu | is(0))'
}

@test "a wakeup on an idle CPU is blamed on idle" {
	blame -C 1 --min 0 -- taskset -c 1 "$LOAD" sleepers 1 200
	check '[.blame[] | select(.victim.comm == "sleeper" and .class == "idle").waits] | add | at_least(100)'
}

# bats test_tags=timing,sanitized,slow
@test "with --by comm, thousands of short-lived culprits are blamed for all their run time" {
	spinner victim 1 nice -n 19
	victim=$!
	start_kwork top -C 1 --by comm --json
	kwork blame -p "$victim" --by comm --json -o blamed -- bash -c \
		"for i in 1 2; do taskset -c 1 $LOAD runs $(host_or_guest 2000 200) /bin/true & done; wait; gets_cpu $victim" >/dev/null
	stop_kwork
	check --slurpfile blamed blamed 'total(tasks("true").runtime_ns) as $ran | $blamed[0] | adds_up,
		(delay(.name == "true") | near($ran; 2)), (delay(.name | startswith("[")) | is(0)),
		(.victims[0].waits as $waits | .blame | each(.waits | within(1; $waits)))'
}

# Each pause ends a wait. Without the pauses a wait would have too many culprits to keep their ids.
# bats test_tags=slow
@test "short-lived culprits keep their names and ids after their slots are reused" {
	spinner victim 1 chrt --idle 0
	blame -p $! --min 0 --max-tasks 2048 -- taskset -c 1 "$LOAD" paced-forks "$(host_or_guest 5000 500)" 200
	check --argjson count "$(host_or_guest 5000 500)" '(delay(.name == "[unknown]") | is(0)),
		(blamed(.name == "short-lived") | at_least(60)),
		(([.blame[] | select(.name == "short-lived").tid] | unique | length) as $ids |
			($ids | at_least($count / 10)), ($ids + .lost.task_ids | near($count; 10)))'
}

# bats test_tags=sanitized,slow
@test "culprits keep their names and cgroup once the cache of task names is full" {
	spinner victim 1 chrt --idle 0
	blame -p $! --min 0 --max-tasks 2048 --by comm,tid,cgroup -- taskset -c 1 "$LOAD" paced-forks 20000 200
	check --arg cgroup "$(sed -n 's/^0:://p' /proc/self/cgroup)" '(delay(.name == "[unknown]") | is(0)),
		(blamed(.name == "short-lived") | at_least(60)), ([.blame[] | select(.name == "short-lived").cgroup] | unique | is([$cgroup]))'
}

# bats test_tags=sanitized
@test "--by cgroup shows which cgroup delays which, and --by process sums the threads" {
	make_cgroups
	spinner victim 1
	echo $! >"$cgroup/cgroup.procs"
	spinner hog 1
	echo $! >"$cgroup/inner/cgroup.procs"
	blame --by cgroup --cgroup "$cgroup" -T 0.5
	check --arg path "/kwork-test-$$" '(.victims | map(.cgroup) | sort | is([$path, $path + "/inner"])),
		(delay(.victim.cgroup == $path and .name == $path + "/inner") | at_least(1e8))'
	blame --by process --min 0 -- taskset -c 1 "$LOAD" sleepers 5 50
	check '([.victims[] | select(.comm == "load")] | (length | is(1)), (.[0].waits | at_least(250))),
		(.blame | each(has("tid") | is(false)))'
}

# bats test_tags=slow
@test "-t, -n or the command selects the victims, and without them the worst come first" {
	spinner one 1
	one=$!
	spinner two 1 nice -n 10
	only() {
		blame "${@:2}"
		check --arg comm "$1" '[.victims[].comm, .tasks[].comm] | unique - ["taskset", "sh"] | is([$comm])'
	}
	only one -t "$one" -T 0.3
	only two -n 'TW*' -T 0.3
	only child -- sh -c "taskset -c 1 $LOAD named child 100; true"
	run -0 kwork blame -C 1 -T 1
	[[ $(printf '%s\n' "${lines[@]}" | grep -m1 ' waited ') == two:* ]]
	has_line '^ *[0-9.]+% .* task +one$'
	has_line '^Worst: .* on CPU 1, from '
	has_line '^   = one '
}

# bats test_tags=sanitized
@test "blame adds up in each interval, and CSV has a line for each victim and culprit" {
	spinner hog 1
	spinner victim 1
	kwork blame -p $! -I 200ms -T 1 --json >out
	check -s '(length | is(5)), each(adds_up)'
	kwork blame -p $! -T 0.3 -o out.csv
	grep -q '^start_ns,end_ns,victim,.*,class,name,.*,delay_ns,' out.csv
	grep -qE "^[0-9]+,[0-9]+,victim,$!,$!,,,task,hog," out.csv
}

# bats test_tags=sanitized
@test "a full pair table gives an [overflow] row and exact sums, and names --max-pairs" {
	blame --max-pairs 4 --min 0 -- taskset -c 1 "$LOAD" spinners 5 100 >truth
	check --slurpfile truth truth '(.lost.pair_table | at_least(1)), (delay(.name == "[overflow]") | at_least(1e8)),
		(delay(true) | at_least(total($truth[].wait) * 0.98))'
	run -0 kwork blame --max-pairs 4 -- taskset -c 1 "$LOAD" spinners 5 100
	has_line '--max-pairs'
}

@test "blame says so if the kernel's throttling fields are missing" {
	LC_ALL=C sed 's/throttled_clock_pelt_time/throttled_clock_pelt_tiMe/' /sys/kernel/btf/vmlinux >btf
	run -0 with_btf btf blame -- taskset -c 1 "$LOAD" spinners 2 50
	has_line 'Throttling by CPU quotas was not measured'
	with_btf btf blame --json -T 0.1 >out
	check '.throttling_measured | is(false)'
}

@test "if no wait reaches --min, blame gives the length of the longest" {
	run -0 --separate-stderr kwork blame --min 10s -- "$LOAD" sleepers 1 5
	[[ $stderr == *"No wait reached 10.0 s; the longest was"* && $output != *SHARE* ]]
}

# Not tagged timing: an emulator forks too slowly to get 60 culprits into one wait.
# bats test_tags=sanitized,slow
@test "in a wait with too many culprits, the small ones are summed by name and a large one keeps its id" {
	spinner hog 1 nice -n -15
	hog=$!
	spinner victim 1 nice -n 5
	blame -p $! -- taskset -c 1 "$LOAD" spinners 60 30 >/dev/null
	check --argjson hog "$hog" '(.lost.crowded_waits | at_least(1)), (blamed(.class == "unknown") | within(0; 1)),
		(blamed(.name == "load" and (has("tid") | not)) | at_least(20)), (blamed(.tid == $hog) | at_least(15))'
}

@test "waits that would cost too much to split are [unknown], and counted as a loss" {
	blame -- taskset -c 1 "$LOAD" yielders 200 500 >/dev/null
	check '(.lost.costly_waits | at_least(1)), (100 * delay(.name == "yielder") / delay(.class != "unknown") | at_least(70))'
}
