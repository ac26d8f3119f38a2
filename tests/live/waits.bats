#!/usr/bin/env bats
# Where the waits of tasks begin, and those that are open at a window's edge.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# A few waits have no waker: the sleeper's first, and those after a preemption.
# bats test_tags=timing
@test "a wait on an idle CPU starts during the waker's call, ends before the sleeper's returns, and is blamed on idle" {
	kwork timehist -k sched --min 0 --json -o out -- "$LOAD" wakeups 200 >truth
	check -s --slurpfile truth truth 'map(select(.comm == "woken")) | length as $waits
		| map(select(. as $wait | any($truth[]; .before <= $wait.start_ns and $wait.start_ns <= .after and $wait.end_ns <= .received)))
		| (length | at_least($waits * 0.8)), each(.end_ns - .start_ns - .latency_ns | is(0)),
		(map(select(total(.blame[] | select(.class == "idle").delay_ns) >= .latency_ns / 5)) | length | at_least(50))'
}

# The emulator runs one CPU at a time, so there any wait can be long.
# bats test_tags=slow
@test "a task that is woken on its way to sleep has one wait for each slice, and no sleep counts as a wait" {
	for command in 'record' 'record --blame'; do
		read -ra words <<<"$command"
		kwork "${words[@]}" -f -I 20ms -o early.kwork -- "$LOAD" early-wakeups "$(host_or_guest 20000 200)"
		zcat early.kwork >out
		check -s --argjson count "$(host_or_guest 20000 200)" --argjson long "$(host_or_guest 5 200)" '[.[] | select(.type == "window")] | total(.[].lost.switch_events) as $lost
			| [.[] | any_tasks("woken")] | (total(.[].slices) - total(.[].latency.count // 0) | within(0; $lost)),
			(total(.[].slices) | at_least($count / 10)),
			([.[] | select(.latency.max_ns >= 5e7 or .waiting_ns >= 3e7)] | length | within(0; $long))'
	done
}

# At these weights the victim gets a slice in minutes, so the hog must be the first to be stopped.
starve() {
	spinner victim 1 chrt --idle 0
	victim=$!
	spinner hog 1 nice -n -20
	started=($! "$victim")
}

# Usage: while_starved COMMAND... Repeats it until the kernel says that the victim did not run meanwhile.
while_starved() {
	local before
	before=$(cat "/proc/$victim/schedstat")
	"$@" >out
	[ "$before" = "$(cat "/proc/$victim/schedstat")" ]
}

# bats test_tags=sanitized,full
@test "a task that is starved for the whole window waits for all of it, and blame names the hog" {
	starve
	eventually while_starved kwork latency -p "$victim" -T 0.3 --json
	check 'window as $window | tasks("victim").waiting_ns | is($window)'
	eventually while_starved kwork blame -p "$victim" -T 0.3 --json
	check 'window as $window | (.victims[0] | [.waiting_ns, .waiting_cpu, .waits] | is([$window, 1, 0])),
		(total(.blame[].waiting_ns) | is($window)),
		(total(.blame[] | select(.name == "hog").waiting_ns) | at_least($window / 2))'
}

@test "if the switch to a hog is lost, blame names the hog from the next tick" {
	starve
	local hog=$!
	spinner heir 1 nice -n -20
	local heir=$!
	started=("$heir" "${started[@]}")
	touch hide
	hand_over() {
		kill -CONT "$hog" && kill -STOP "$heir"
		HIDDEN=on_switch_blame LD_PRELOAD=$FIXTURES/libhidden-hooks.so taskset -c 0 "$ROOT/build/kwork" blame \
			-p "$victim" --json -f -o report -- sh -c "kill -CONT $heir; kill -STOP $hog; sleep 0.3"
	}
	eventually while_starved hand_over
	mv report out
	check '(.lost.switch_events | at_least(1)), (total(.blame[] | select(.name == "heir").waiting_ns) | at_least(1.5e8))'
}

# bats test_tags=slow
@test "tables show a starved task, on its own CPU only, and intervals do not count its wait twice" {
	starve
	eventually while_starved kwork blame -p "$victim" -T 0.3
	grep -q ' 1 wait, 3[0-9][0-9] ms in all' out
	grep -q '^Still waiting at the end: 1 task, for 3[0-9][0-9] ms' out
	grep -q "^victim:$victim is still waiting after 3[0-9][0-9] ms, for CPU 1:" out
	grep -A1 '^SHARE *WAITING' out | grep -q 'task  *hog$'
	eventually while_starved kwork latency -k sched --by cpu -T 0.3 --json
	check 'window as $window | .tasks[] | select(.cpu == 1).waiting_ns | at_least($window)'
	eventually while_starved kwork latency -p "$victim" -C 0 -T 0.3 --json
	check 'none(any_tasks("victim"))'
	eventually while_starved kwork record --blame -f -I 100ms -T 0.5 -o starved.kwork
	kwork blame -i starved.kwork -p "$victim" --json >out
	check 'window as $window | [.victims[].waiting_ns, total(.blame[].waiting_ns), .tasks[].waiting_ns] | is([$window, $window, $window])'
}

@test "a wait that began before the window counts from the window's start" {
	starve
	ends_later() {
		start_kwork blame -p "$victim" --json
		sleep 0.3
		before=$(cat "/proc/$victim/schedstat")
		taskset -pc 0 "$victim" >/dev/null
		gets_cpu "$victim"
		stop_kwork
		taskset -pc 1 "$victim" >/dev/null
		[ "$before" = "$1" ]
	}
	for _ in {1..20}; do
		ends_later "$(cat "/proc/$victim/schedstat")" && break
	done
	check 'adds_up, (.start_ns as $start | .victims[0], .tasks[0].latency | (.max_start_ns | is($start)), (.max_ns | at_least(3e8))),
		(delay(.name == "hog") | at_least(1.5e8))'
}
