#!/usr/bin/env bats
# Sleeps, their kinds and their wakers, against the workloads' own clocks.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: measure_sleeps WAY [ROUNDS [MS [WRAPPER...]]]. Leaves the load's own account in `truth`.
measure_sleeps() {
	kwork offcpu --json -o out -- "${@:4}" "$LOAD" sleeps "$1" "${2:-5}" "${3:-40}" >truth
}

# Usage: sleeps_as WAY KIND CALLS IDLE WAKER, where the last two are regular expressions and WAKER is
# matched against CLASS:NAME. A waker that is a task must be the one that the load names.
sleeps_as() {
	measure_sleeps "$1"
	check --slurpfile truth truth --arg kind "$2" --arg call "$3" --argjson idle "$4" --arg waker "$5" '$truth[0] as $truth
		| (.tasks[] | select(.tid == $truth.tid)) as $task | .lost as $lost | . as $report
		| ($task | parts_in($report) | near($task.lifetime_ns; 1)), ($task.lifetime_ns | at_least($truth.lifetime_ns)),
		($task.asleep_ns + $task.wait_ns + $task.runtime_ns + $task.interrupted_ns + $task.stolen_ns | at_least($truth.blocked_ns)),
		($task.asleep_ns | within(0.5 * $truth.blocked_ns; $truth.blocked_ns + $task.lifetime_ns - $truth.lifetime_ns)),
		([.sleeps[] | select(.tid == $truth.tid)] | (total(.[].total_ns) | is($task.asleep_ns)),
			(map(select(.kind == $kind and .idle == $idle and (.call // "" | test($call)) and ("\(.waker_class):\(.waker)" | test($waker))
				and (.waker_class != "task" or $kind == "child" or .waker_tid == $truth.waker_tid)))
				| total(.[].count) | within(4 - $lost.wakeups - $lost.switch_events; 5)))'
}

TIMER='^(irq:(local|arch)_timer|softirq:(HR)?TIMER)$'

# bats test_tags=exact
@test "a mutex that is held for a known time names its holder, and the parts add up to the lifetime" {
	sleeps_as mutex lock '^futex$' false '^task:waker$'
	check --argjson percent "$(host_or_guest 10 50)" 'total(sleeps("sleeper") | select(.kind == "lock").total_ns) | near(2e8; $percent)'
}

# bats test_tags=full
@test "over loopback the waker is the task that sent the packet" {
	measure_sleeps tcp 20 10
	check --slurpfile truth truth '[sleeps("sleeper") | select(.kind == "network")]
		| (total(.[] | select(.waker_tid == $truth[0].waker_tid).count) | within(12; 20)),
		none(.[] | select(.waker_class == "task" and .waker != "waker" and (.waker | startswith("backlog_napi/") | not)))'
}

# bats test_tags=full
@test "file locks and semaphores are locks" {
	sleeps_as flock lock '^flock$' false '^task:waker$'
	sleeps_as semaphore lock '^sem(timed)?op$' false '^task:waker$'
}

# bats test_tags=full
@test "a kernel mutex is a lock, whatever the call" {
	measure_sleeps kernel-mutex 3 "$(host_or_guest 10 30)"
	check --slurpfile truth truth '[sleeps("sleeper") | select(.kind == "lock" and .call == "read" and .waker_tid == $truth[0].waker_tid)]
		| (total(.[].count) | at_least(1)), (map(.max_ns) | max | within(1e7; 1.5e8))'
}

# bats test_tags=full
@test "a read is of the kind of its descriptor" {
	sleeps_as pipe pipe '^read$' false '^task:waker$'
	sleeps_as unix pipe '^read$' false '^task:waker$'
	sleeps_as tcp network '^read$' false '^(task:waker|softirq:NET_RX)$'
}

# bats test_tags=full
@test "a poll takes its kind from what ended it, and is idle if no peer did" {
	sleeps_as poll-pipe pipe '^p?poll$' false '^task:waker$'
	sleeps_as poll-tcp network '^p?poll$' false '^(task:waker|softirq:NET_RX)$'
	sleeps_as poll-timeout timer '^p?poll$' true "$TIMER"
	sleeps_as accept network '^accept$' true '^(task:waker|softirq:NET_RX)$'
}

# bats test_tags=full
@test "children, stops, faults and other sleeps each have their kind" {
	sleeps_as child child '^wait4$' false '^task:waker$'
	sleeps_as stop stopped '' false '^task:waker$'
	sleeps_as fault fault '^$' false '^task:waker$'
	sleeps_as fifo other '^openat$' false '^task:waker$'
}

# A guest has no disk but a loop device, and /tmp may be in memory on the host too.
# bats test_tags=full
@test "a sync sleeps for the disk" {
	if [ -z "${KWORK_GUEST:-}" ]; then
		ln -s "$(mktemp -p /var/tmp)" sleeps.disk
	else
		head -c 2000000 /dev/zero >image
		insmod "$ROOT/build/guests/loop-$(uname -r).ko"
		losetup /dev/loop0 image
		ln -s /dev/loop0 sleeps.disk
	fi
	measure_sleeps disk 10 1 taskset -c 0
	if [ -z "${KWORK_GUEST:-}" ]; then rm "$(readlink sleeps.disk)"; else losetup -d /dev/loop0 && eventually rmmod loop; fi
	check '[sleeps("sleeper") | select(.call == "fsync")] | (total(.[] | select(.kind == "disk").count) | at_least(5)),
		each((.idle | is(false)), (.kind | test("disk|lock") | is(true))), none(.[] | select(.waker == "waker"))'
}

# bats test_tags=full
@test "a timer's waker is the interrupt, not the task that it interrupted" {
	spinner bystander 0
	measure_sleeps timer 10 10 taskset -c 0
	check --arg timer "$TIMER" '[sleeps("sleeper") | select(.kind == "timer" and .waker_class != "unknown")]
		| each((.idle | is(false)), ("\(.waker_class):\(.waker)" | test($timer) | is(true))), (total(.[].count) | within(8; 10))'
}

# bats test_tags=full
@test "the parts add up for tasks that fork, exec, compete for a CPU and take softirqs" {
	kwork offcpu --json -o out -- taskset -c 0 sh -c "$LOAD spinners 3 100 & $LOAD udp $(host_or_guest 50000 500); $LOAD lives 30; $LOAD early-wakeups 200; wait" >/dev/null
	check '. as $report | [.tasks[] | select(.lifetime_ns > 5e7)] | (length | at_least(6)),
		each(.lifetime_ns as $lifetime | parts_in($report) | near($lifetime; 1)),
		(total(.[].interrupted_ns) | at_least(1e6)), (total(.[].wait_ns) | at_least(3e8))'
}

# About a quarter of these wakeups come before the switch. The kernel may drop a few real ones.
@test "a wakeup that comes before the task has left its CPU is not a lost one" {
	kwork offcpu --json -o out -- "$LOAD" early-wakeups 200
	check '(tasks("woken").slices | at_least(20)), (.lost | .wakeups - .switch_events | within(-infinite; 5))'
}

@test "a wakeup that kept a task from sleeping does not make its next sleep a wait" {
	kwork offcpu -I 10ms -o run.kwork -- "$LOAD" sleeps expired 3 30 >truth
	kwork offcpu -i run.kwork --json >out
	check '. as $report | tasks("sleeper") | .lifetime_ns as $lifetime | (parts_in($report) | near($lifetime; 2)), (.asleep_ns | at_least(4e7))'
}

@test "a task that moves to another cgroup while it waits for a CPU has that wait once" {
	make_cgroups
	spinner rival 0
	spinner mover 0
	kwork offcpu --by thread,cgroup -p $! -I 10ms --json -o out -- \
		sh -c "for to in inner . inner . inner .; do echo $! >$cgroup/\$to/cgroup.procs; sleep 0.01; done"
	check -s 'total(.[] | window) as $window | total(.[] | any_tasks("mover") | parts) | near($window; 4)'
}

# Usage: parked N. Starts N threads that wait for a mutex for ever, with their pid in $!.
parked() {
	background "$FIXTURES/naps" park "$1" >said
	eventually grep -q parked said
	eventually all_asleep $!
}

all_asleep() {
	! grep -L 'S (sleeping)' "/proc/$1"/task/*/status | grep -q .
}

# bats test_tags=full
@test "a thread that sleeps through the whole window is there, in every interval" {
	parked 2
	kwork offcpu -p $! -T 0.6 -I 0.2 --json >out
	check -s '(length | at_least(2)), each(window as $window | (.tasks | (length | is(3)), each((.asleep_ns, .lifetime_ns) | is($window))),
		([.sleeps[] | [.kind, .idle, .open, .continued, .total_ns]] | sort
			| is([["lock", false, true, true, $window], ["lock", false, true, true, $window], ["other", true, true, true, $window]])))'
}

# bats test_tags=full
@test "a sleep that spans many intervals is cut at their edges, and is one sleep with its waker in their sum" {
	kwork offcpu -I 20ms -o run.kwork -- "$LOAD" sleeps poll-pipe 3 200 >truth
	kwork offcpu -i run.kwork -I 1ms --json >out
	check -s '[.[] | window as $window | any_tasks("sleeper") | (.asleep_ns | within(0; $window)), .] | length | at_least(10)'
	kwork offcpu -i run.kwork --json >out
	check --slurpfile truth truth '(. as $report | tasks("sleeper") | .lifetime_ns as $lifetime | parts_in($report) | near($lifetime; 1)),
		(.lost.wakeups as $lost | [sleeps("sleeper") | select(.waker_tid == $truth[0].waker_tid and .kind == "pipe")]
			| (length | is(1)), (.[0] | (.count | within(3 - $lost; 3)), (.max_ns | within(1.9e8; $truth[0].blocked_ns)), (.idle | is(false)))),
		none(sleeps("sleeper") | select(.open or .continued))'
}

# Some of these sleeps end after an edge but before the list of open sleeps, and some after both.
@test "a sleep that ends while a window is being closed is counted once, and whole" {
	kwork offcpu -I 10ms -o run.kwork -- "$LOAD" sleepers 40 40
	kwork offcpu -i run.kwork --json >out
	check '(3 + .lost.wakeups + .lost.switch_events) as $lost | [sleeps("sleeper") | select(.kind == "timer")]
		| (total(.[].count) | within(1500; 1600 + $lost)), (total(.[] | select(.open or .continued).count) | within(0; $lost))'
}

@test "the table ranks the blocked thread first, and sums its idle sleeps on one last line" {
	parked 30
	run -0 --separate-stderr kwork offcpu -p $! -T 0.2
	[[ $(grep -m1 '^naps:' <<<"$output") =~ ^naps:[0-9]+\ \ 2[0-9]{2}\ ms:\ running\ 0%,\ waiting\ for\ a\ CPU\ 0%,\ asleep\ 100%$ ]]
	has_line '^ *SHARE +TIME +COUNT +WORST +KIND +CALL +WOKEN BY$'
	has_line '^100.0% .* lock +futex +\(still asleep\)$'
	has_line '^\.\.\. 21 more tasks: 2[0-9]{2} ms idle, and [0-9.]+ s in other sleeps'
	run -0 --separate-stderr kwork offcpu -p $! -T 0.2 --by process --hist
	[[ $output =~ lock.*idle\ +(pause|ppoll) ]]
}

# bats test_tags=sanitized
@test "a full table of sleeps loses their wakers but none of their time" {
	kwork offcpu --max-sleeps 1 -I 10ms -o run.kwork -- sh -c "$LOAD sleepers 30 30; :"
	kwork offcpu -i run.kwork --json >out
	check '(.lost.sleep_table | at_least(100)), (total(.sleeps[] | select(.waker == "[overflow]").count) as $count | .lost.sleep_table | is($count)),
		(. as $report | total(.tasks[].lifetime_ns) as $lifetime | total(.tasks[] | parts_in($report)) | near($lifetime; 1))'
}

# bats test_tags=full
@test "in a PID namespace, sleepers and wakers have its ids" {
	unshare --pid --fork --mount-proc "$KWORK" offcpu --json -o out -- "$LOAD" sleeps flock 3 40 >truth
	check --slurpfile truth truth '[sleeps("sleeper") | select(.call == "flock" and .waker_class == "task") | [.tid, .waker_tid]]
		| unique | is([$truth[0] | [.tid, .waker_tid]])'
}

@test "-C keeps the sleeps that began on those CPUs" {
	kwork offcpu -C 1 --json -o out -- sh -c "taskset -c 0 $LOAD sleeps timer 5 10 >zero; taskset -c 1 $LOAD sleeps timer 5 10 >one"
	check --slurpfile one one '[sleeps("sleeper") | select(.kind == "timer").tid] | unique | is([$one[0].tid])'
}

# bats test_tags=full
@test "timehist lists long sleeps with their wakers and stacks, and long runs" {
	kwork timehist --state asleep,running -g --max-stack 20 --min 30ms --json -o out -- "$FIXTURES/naps" wall 3 >truth
	check -s --slurpfile truth truth 'summary.lost as $lost | [events | select(.comm == "naps")]
		| (map(select(.state == "asleep" and .kind == "timer")) | (length | is(3)),
			(total(.[] | .end_ns - .start_ns) | within(1.2e8; $truth[0].one_long)),
			(map(select(any(.frames[]?; .name == "one_long") and .waker_class != "task")) | length | within(3 - $lost.switch_events; 3))),
		(map(select(.state == "running" and .self_ns > 4e7)) | length | within(3; 4)), none(.[] | select(.state == "waiting"))'
}

@test "timehist lists only waits by default, and a sleep that outlasts it as open" {
	kwork timehist -k sched --min 0 --json -o out -- "$LOAD" sleeps timer 3 10 >truth
	check -s '[events.state] | unique | is(["waiting"])'
	parked 1
	kwork timehist -p $! --state asleep -T 0.2 --json >out
	check -s '[events | [.kind, .open, .end_ns - .start_ns >= 2e8]] | sort | is([["lock", true, true], ["other", true, true]])'
}

# bats test_tags=threaded
@test "a recording keeps sleeps, their events and their stacks, and diff compares them" {
	kwork record --full --walk-budget 100 -I 100ms -o slow.kwork -- "$LOAD" sleeps flock 4 60 >truth
	kwork record --off-cpu -o fast.kwork -- "$LOAD" sleeps flock 4 15 >/dev/null
	kwork offcpu -i slow.kwork -n sleeper --json >out
	check --slurpfile truth truth 'total(.sleeps[] | select(.kind == "lock").total_ns) | within($truth[0].blocked_ns * 0.6; $truth[0].blocked_ns)'
	cp out sums
	kwork profile -i slow.kwork --off-cpu --name sleeper --json >out
	check --slurpfile sums sums '(.profile.events | is(["offcpu-time"])),
		(weight(through("flock")) | near(total($sums[0].sleeps[] | select(.call == "flock").total_ns); 10))'
	kwork profile -i slow.kwork --json >out
	check '(.profile.events | is(["cpu-clock"])), none(stacks.state // empty)'
	kwork profile -i slow.kwork --wall --json >out
	check '(.profile.events | is(["wall-time"])), ([stacks.state] | unique | . - ["running", "waiting"] | is(["asleep"]))'
	kwork timehist -i slow.kwork --state asleep -n sleeper --json >out
	check -s '[events | select(.kind == "lock")] | length | is(4)'
	kwork blame -i slow.kwork >/dev/null
	kwork diff --no-scale -n sleeper fast.kwork slow.kwork --json >out
	check '.sleeps[0] | ([.class, .name, .waker] | is(["lock", "sleeper", "waker"])), (.delta_ns | at_least(5e7))'
	refused 1 'has no profile of wall time.*record --full' kwork profile -i fast.kwork --wall
}

# bats test_tags=full
@test "the parts add up for the whole machine, also where the kernel drops switch events" {
	kwork offcpu --no-runtimes -T 3 --json >out
	check '[.tasks[] | select(.lifetime_ns > 2e9)] | (length | at_least(10)), each(.lifetime_ns as $lifetime | parts | near($lifetime; 1))'
}
