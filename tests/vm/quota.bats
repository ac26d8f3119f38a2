#!/usr/bin/env bats
# Blame under a CPU quota, which only a guest may set.

source "$BATS_TEST_DIRNAME/../helpers.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	make_cgroups
	echo +cpu >"$cgroup/cgroup.subtree_control"
}

# Usage: under_quota CGROUP COMMAND... Runs it in `inner` on CPU 1, and blames its waits.
# If its exit uses up the quota, cpu.stat counts the rest of that period, in which nobody waits.
under_quota() {
	echo "20000 100000" >"$1/cpu.max"
	kwork blame --json -o out -- taskset -c 1 sh -c "echo \$\$ >$cgroup/inner/cgroup.procs; exec ${*:2}"
	throttled_ns=$(($(awk '$1 == "throttled_usec" { print $2 }' "$1/cpu.stat") * 1000))
	check --argjson truth "$throttled_ns" --arg path "${1#/sys/fs/cgroup}" 'adds_up, ($truth | at_least(3e8)),
		(.throttling_measured | is(true)), (delay(.class == "throttled") | within(($truth - 8e7) * 0.95; $truth * 1.05)),
		([.blame[] | select(.class == "throttled").name] | unique | is([$path]))'
}

# bats test_tags=guest
@test "with a 20% quota and an unrelated hog, the throttled row agrees with cpu.stat" {
	spinner hog 1
	under_quota "$cgroup/inner" "$LOAD" named victim 500
	# The hog has half of the CPU while the victim may run, and so as much time as the victim.
	check 'delay(.victim.comm == "victim" and .name == "hog") | within(2e8; 8e8)'
}

# bats test_tags=full
@test "the quota of an ancestor is named, and an idle CPU is not blamed for it" {
	echo "90000 100000" >"$cgroup/inner/cpu.max"
	under_quota "$cgroup" "$LOAD" named victim 300
	check 'blamed(.class == "idle") | within(0; 5)'
}

# A sleeper beside a spinner that uses up their quota is often woken onto a queue that is throttled.
# The tenth of each period in which the group runs may go to idle, if a wait spans several.
# bats test_tags=full
@test "a task that is woken onto another CPU waits there for its quota, not for idle" {
	echo "10000 100000" >"$cgroup/inner/cpu.max"
	kwork blame --min 10ms --json -o out -- sh -c "echo \$\$ >$cgroup/inner/cgroup.procs
		taskset -c 0 $LOAD spin 150 & taskset -c 1 $LOAD spin 150 & $LOAD sleepers 4 40; wait"
	check 'adds_up, (delay(.victim.comm == "sleeper") as $all | ($all | at_least(1e9)),
		(delay(.victim.comm == "sleeper" and .class == "idle") | within(0; $all / 10)))'
}

# bats test_tags=full
@test "a wait that is throttled when the window ends is the quota's" {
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
