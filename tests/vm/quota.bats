#!/usr/bin/env bats
# Blame under a CPU quota, which only a guest may set.

source "$BATS_TEST_DIRNAME/../helpers.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	make_cgroups
	echo +cpu >"$cgroup/cgroup.subtree_control"
}

stop() {
	kill -STOP "$1"
	eventually grep -qs '^State:.T' "/proc/$1/status"
}

# Whether a spinner gets no CPU time for 50 ms.
is_throttled() {
	local before
	before=$(<"/proc/$1/schedstat")
	sleep 0.05
	[ "$(<"/proc/$1/schedstat")" = "$before" ]
}

# Usage: under_quota CGROUP [NICE]. Blames a spinner's waits in `inner` while CGROUP has a 20% quota.
# The spinner is stopped at both ends, so that cpu.stat and schedstat cover the same waits as kwork.
# If `sibling` is set, that process ends before the quota does.
under_quota() {
	local before after victim
	spinner victim 1
	victim=$!
	stop $victim
	echo $victim >"$cgroup/inner/cgroup.procs"
	renice -n "${2:-0}" -p $victim
	start_kwork blame -p $victim --min 0 --json
	echo "20000 100000" >"$1/cpu.max"
	read -r _ before _ <"/proc/$victim/schedstat"
	kill -CONT $victim
	sleep 2
	[ -z "${sibling:-}" ] || kill "$sibling"
	echo "1000000 100000" >"$1/cpu.max" # ends the throttling, so that cpu.stat is final
	stop $victim
	read -r _ after _ <"/proc/$victim/schedstat"
	stop_kwork
	waited_ns=$((after - before))
	throttled_ns=$(($(awk '$1 == "throttled_usec" { print $2 }' "$1/cpu.stat") * 1000))
	check --argjson waited $waited_ns --argjson throttled $throttled_ns --arg path "${1#/sys/fs/cgroup}" '
		adds_up, ($throttled | at_least(3e8)), (.throttling_measured | is(true)),
		(delay(true) | near($waited; 2)), (delay(.class == "throttled") | near($throttled; 3)),
		([.blame[] | select(.class == "throttled").name] | unique | is([$path]))'
}

# bats test_tags=full
@test "with a 20% quota and an unrelated hog, the throttled row agrees with cpu.stat, and the hog has the rest" {
	spinner hog 1
	under_quota "$cgroup/inner"
	check --argjson rest $((waited_ns - throttled_ns)) '(delay(.class != "throttled") | near($rest; 10)),
		(delay(.name == "hog") | within($rest * 0.8; $rest * 1.05))'
}

# bats test_tags=full
@test "the quota of an ancestor is named, and an idle CPU is not blamed for it" {
	echo "900000 1000000" >"$cgroup/inner/cpu.max"
	under_quota "$cgroup"
	check 'blamed(.class == "idle") | within(0; 5)'
}

# After the victim's first time slice, the sibling uses up the quota of every period, so there is one long wait.
# bats test_tags=full
@test "a wait that is throttled several times is unknown in between, and idle is not blamed" {
	spinner sibling 1
	sibling=$!
	echo $sibling >"$cgroup/inner/cgroup.procs"
	renice -n -20 -p $sibling
	under_quota "$cgroup/inner" 19
	check --argjson rest $((waited_ns - throttled_ns)) '(blamed(.class == "idle") | within(0; 2)),
		(delay(.class == "unknown") | at_least($rest / 2)), (.lost.unsplit_waits | at_least(1))'
}

# A sleeper beside a spinner that uses up their quota is often woken onto a queue that is throttled.
# bats test_tags=full
@test "a task that is woken onto another CPU waits there for its quota, not for idle" {
	echo "10000 100000" >"$cgroup/inner/cpu.max"
	kwork blame --min 10ms --json -o out -- sh -c "echo \$\$ >$cgroup/inner/cgroup.procs
		taskset -c 0 $LOAD spin 150 & taskset -c 1 $LOAD spin 150 & $LOAD sleepers 4 40; wait"
	check 'adds_up, (delay(.victim.comm == "sleeper") as $all | ($all | at_least(1e9)),
		(delay(.victim.comm == "sleeper" and .class == "idle") | within(0; $all / 10)))'
}

# bats test_tags=full
@test "a wait that is throttled when the window ends is blamed on the quota" {
	spinner victim 1
	echo $! >"$cgroup/inner/cgroup.procs"
	echo "1000 1000000" >"$cgroup/inner/cpu.max"
	kwork blame -p $! -I 300ms -T 2 --json >out
	echo max >"$cgroup/inner/cpu.max"
	check -s 'total(.[].blame[].waiting_ns // 0) as $all | ($all | at_least(1e9)),
		(total(.[].blame[] | select(.class == "throttled").waiting_ns // 0) | at_least($all * 0.9))'
}

# bats test_tags=full
@test "with no quota nothing is throttled" {
	spinner hog 1
	kwork blame --json -o out -- sh -c "echo \$\$ >$cgroup/inner/cgroup.procs; exec $LOAD spinners 3 100" >/dev/null
	check 'adds_up, (delay(.class == "throttled") | is(0))'
}

# bats test_tags=full
@test "an ancestor's quota is named although removing it is what ends the wait" {
	local victim
	echo "900000 1000000" >"$cgroup/inner/cpu.max"
	spinner victim 1
	victim=$!
	stop $victim
	echo $victim >"$cgroup/inner/cgroup.procs"
	echo "1000 1000000" >"$cgroup/cpu.max"
	start_kwork blame -p $victim --json
	kill -CONT $victim
	eventually is_throttled $victim
	echo max >"$cgroup/cpu.max"
	stop $victim
	stop_kwork
	grep -x 'nr_throttled 0' "$cgroup/inner/cpu.stat"
	check --arg path "${cgroup#/sys/fs/cgroup}" '[.blame[] | select(.class == "throttled").name] | unique | is([$path])'
}
