#!/usr/bin/env bats
# Systems that hold something back. Lockdown cannot be undone, so it comes last, in a guest of its own.

source "$BATS_TEST_DIRNAME/../helpers.bash"

with_two_capabilities() {
	setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon "$KWORK" "$@"
}

lock_down() {
	[ -e /sys/kernel/security/lockdown ] || mount -t securityfs none /sys/kernel/security
	echo "$1" >/sys/kernel/security/lockdown
}

# bats test_tags=guest
@test "under a low memory limit it refuses, names the cgroup, and has nobody killed" {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	make_cgroups
	limited=(sh -c "echo 0 >$cgroup/inner/cgroup.procs; exec \"\$@\"" - "$KWORK")
	echo 16M >"$cgroup/memory.max"
	refused 1 "needs at least [0-9]+ MiB of memory, and cgroup /${cgroup##*/} has 1[0-5] left; raise" "${limited[@]}" top -T 1
	echo 40M >"$cgroup/memory.max"
	"${limited[@]}" report --json -- "$LOAD" udp 100 >out
	check 'runs("NET_RX") | is(100)'
	grep -x 'oom_kill 0' "$cgroup/memory.events"
	refused 1 'the machine has [0-9]+ left' kwork record --blame --max-tasks 4194304
}

@test "at every memory limit a command either refuses or runs to its end" {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	make_cgroups
	for command in top 'record -f --profile --blame'; do
		for ((limit = 4; limit < 200; limit += 2)); do
			echo ${limit}M >"$cgroup/memory.max"
			sh -c "echo 0 >$cgroup/cgroup.procs; exec $KWORK $command -- $LOAD udp 100" >/dev/null 2>err && break
			grep -q 'needs at least' err
		done
		echo "# $command runs within $limit MiB" >&3
		((limit < 200))
	done
	grep -x 'oom_kill 0' "$cgroup/memory.events"
}

@test "with two capabilities, Debian's perf_event_paranoid=3 is named, and at 2 a profile says what it lacks" {
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	refused 1 'no privilege to open perf events.*perf_event_paranoid' with_two_capabilities profile -T 1
	with_two_capabilities report --json -- "$LOAD" udp 100 >out
	check 'runs("NET_RX") | is(100)'
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	spinner roots 1
	with_two_capabilities profile -a -F 200 --json -- "$FIXTURES/spinner" 500 >out
	check '(samples(.leaf.name == "hot_loop" and .names[-1] == "_start") | at_least(20)),
		(.lost.denied_mappings + samples(.comm == "roots" and through("burn")) | at_least(1))'
}

@test "under lockdown's integrity mode everything works" {
	lock_down integrity
	kwork check --json >out
	check -s 'map(select(.section != "machine")) | each(.verdict | is("ok"))'
}

@test "under its confidentiality mode counts and names stay, and what does not is named" {
	lock_down confidentiality
	kwork check --json >out
	check -s 'map(select(.section != "machine" and .verdict != "ok") | [.topic, (.text | test("lockdown"))]) | is([["profile", true]])'
	kwork top --by cgroup,queuer,name --json -- bash -c 'refresh_stats 10' >out
	check 'runs("refresh_vm_stats") | is(20)'
	kwork profile -F 200 --json -- "$LOAD" udp 40000 >out
	check 'samples(through("net_rx_action") and through("load_udp")) | at_least(1)'
	refused 1 'lockdown.*PID namespace' unshare --pid --fork --mount-proc "$KWORK" top -T 1
}
