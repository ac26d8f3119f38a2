#!/usr/bin/env bats
# Stacks that are weighed by time off the CPU, in a program that has no frame pointers.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Under emulation a walk takes a hundred times as long, so the default budget would allow few.
BUDGET=(--walk-budget "$(host_or_guest 1 50)")

# bats test_tags=exact
@test "one long sleep and many short ones each get their own time" {
	kwork profile --off-cpu "${BUDGET[@]}" --json -o out -- "$FIXTURES/naps" mix 2 >truth
	check --slurpfile truth truth --argjson percent "$(host_or_guest 10 30)" '(.lost.switch_events + .lost.unread_stacks) as $lost
		| (weight(through("one_long")) | near($truth[0].one_long; $percent)), (weight(through("many_short")) | near($truth[0].many_short; $percent)),
		([stacks | select(through("mix"))] | each((.names[-1] | is("_start")), (.state | is("asleep")), (.leaf.kernel | is(true))))'
}

# bats test_tags=guest
@test "with --wakers the stack of a wait for a mutex goes on to where that was released" {
	kwork profile --off-cpu --wakers "${BUDGET[@]}" --format folded -o lines -- "$FIXTURES/naps" mutex 6 >truth
	jq -Rn '[inputs | { stack: sub(" [0-9]+$"; ""), us: (split(" ")[-1] | tonumber) }]' lines >out
	check --slurpfile truth truth '(total(.[] | select(.stack | test(";take_here;")).us) * 1000 | near($truth[0].take_here; 20)),
		(total(.[] | select(.stack | test(";contend;take_here;.*;\\[woken by holder\\];.*;holder;release_here;.*futex_wake")).us) * 1000 | at_least(0.6 * $truth[0].take_here)),
		(map(select(.stack | test(";one_long;.*\\[woken by [^u]"))) | each(.stack | sub(".*woken by"; "") | test("_start|idle|bpf_") | is(false)))'
}

# bats test_tags=full
@test "--wall adds up to the wall time of each function, in three states" {
	spinner rival 0
	kwork profile --wall -F 500 "${BUDGET[@]}" --json -o out -- taskset -c 0 "$FIXTURES/naps" wall 6 >truth
	check --slurpfile truth truth --argjson percent "$(host_or_guest 20 40)" '(.profile.events | is(["wall-time"])),
		(weight(through("one_long")) | near($truth[0].one_long; $percent)), (weight(through("compute")) | near($truth[0].compute; $percent)),
		(weight(through("compute") and .state == "waiting") | at_least(0.2 * $truth[0].compute)),
		(weight(through("one_long") and .state == "asleep") | near(3e8; $percent))'
}

# bats test_tags=guest,threaded
@test "threads that never wake are read at each window's edge, by tables and by frame pointers" {
	background "$FIXTURES/naps" park 3 >said
	eventually grep -q parked said
	kwork profile --off-cpu -p $! -T 1 -I 0.25 --json >out
	check -s 'total(.[] | window) as $window | (total(.[] | weight(through("park_here") and (.names[-1] | test("clone|thread_start|^libc")))) | near(3 * $window; 5)),
		(total(.[] | weight(through("park") and .names[-1] == "_start")) | near($window; 5))'
	background "$LOAD" dozers 1 100000
	eventually test -d /proc/$!/task/$!
	kwork profile --off-cpu --unwind fp -p $! -T 0.3 --json >out
	check 'window as $window | weight(through("main")) | within(0.5 * $window; 2 * $window)'
}

# bats test_tags=timing
@test "past the budget fewer stacks are walked, and the weights stay right" {
	kwork profile --off-cpu --walk-budget "$(host_or_guest 0.1 0.25)" --json -o out -- "$FIXTURES/naps" mix "$(host_or_guest 20 60)" >truth
	check --slurpfile truth truth '(samples(through("many_short")) | within(5; $truth[0].many_short / 1.25e6)),
		(weight(through("many_short")) | near($truth[0].many_short; 35)), (weight(through("one_long")) | near($truth[0].one_long; 35)),
		(weight(true) | near($truth[0].many_short + $truth[0].one_long; 15))'
}

@test "every format takes off-CPU stacks" {
	kwork profile --wall --walk-budget 100 -o wall.kwork -- "$FIXTURES/naps" wall 2 >/dev/null
	run -0 kwork profile -i wall.kwork --wall
	has_line '^# .*, wall-time in nanoseconds\.'
	has_line '^ +[1-6][0-9]\.[0-9]+% +asleep +naps '
	run -0 kwork profile -i wall.kwork --wall --format folded
	has_line ';one_long;.*;\[asleep\] (9|1[0-9])[0-9]{4}$'
	run -0 kwork profile -i wall.kwork --off-cpu -g --format perf
	has_line "^# Samples: .* of event 'offcpu-time'"
	run -0 kwork profile -i wall.kwork --wall -s state --format csv
	has_line ',asleep,[1-6][0-9]\.'
	[ -n "${KWORK_GUEST:-}" ] && return
	kwork profile -i wall.kwork --wall -o wall.pb.gz
	run -0 "$ROOT/build/peers/pprof" -symbolize=none -top -cum -tagfocus=state=asleep wall.pb.gz
	has_line '^Type: wall-time'
	has_line ' 10[0-9.]+ms .* one_long$'
}
