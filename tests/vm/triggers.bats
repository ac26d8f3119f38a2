#!/usr/bin/env bats
# record --save-on for a whole machine.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=full
@test "timers, shells and idle threads save nothing, and a file lock does" {
	background "$LOAD" dozers 3 1500
	mkfifo pipe
	background sh -c 'while :; do sleep 1.3; echo; done >pipe'
	background cat pipe >/dev/null
	for way in poll-timeout poll-tcp accept; do
		background "$LOAD" sleeps $way 1000 1400
	done
	start_kwork record --full --save-on 'sleep>1s' --save-after 0
	background "$LOAD" dozers 2 1200
	eventually has_windows 15 out.kwork
	cat err
	run -1 grep Saved err
	"$LOAD" sleeps flock 1 2500 >truth
	eventually grep -q ^Saved err
	grep "sleep>1s: sleeper:$(jq .tid truth) .* blocked on a file lock" err
}

# bats test_tags=full
@test "a wait that has not ended is saved" {
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	spinner victim 1
	taskset -pc 0 $$
	start_kwork record --save-on 'victim:wait>300ms' --save-after 0
	spinner hog 1 chrt -f 1
	eventually grep -q ^Saved err
	echo 950000 >/proc/sys/kernel/sched_rt_runtime_us
	grep "waited for a CPU for .* Kept off the CPU by hog:$!" err
}

# bats test_tags=full
@test "the machine's pressure is saved once for as long as it lasts" {
	start_kwork record --save-on 'pressure>40%' --save-after 0 --save-rest 0
	for cpu in 0 0 1 1; do
		spinner hog $cpu
	done
	eventually grep -q ^Saved err
	eventually has_windows $(($(zcat out.kwork | grep -c '"type":"window"') + 4)) out.kwork
	stop_kwork
	[ "$(grep -c '^Saved .* cpu pressure was' err)" = 1 ]
}
