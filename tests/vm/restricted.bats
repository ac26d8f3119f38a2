#!/usr/bin/env bats
# Systems with security or memory restrictions. Lockdown cannot be undone, so it comes last, in a guest of its own.

source "$BATS_TEST_DIRNAME/../helpers.bash"

with_two_capabilities() {
	setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon "$KWORK" "$@"
}

lock_down() {
	[ -e /sys/kernel/security/lockdown ] || mount -t securityfs none /sys/kernel/security
	echo "$1" >/sys/kernel/security/lockdown
}

# bats test_tags=guest
@test "no output follows a symlink that protected_symlinks forbids" {
	echo 1 >/proc/sys/fs/protected_symlinks
	echo 2 >/proc/sys/fs/protected_regular
	echo precious >notes
	setpriv --reuid 1000 --regid 1000 --clear-groups sh -c \
		"ln -s $PWD/notes /tmp/link.kwork && ln -s $PWD/notes /tmp/link.txt && echo precious >/tmp/theirs.kwork"
	for name in /tmp/link.{kwork,txt} /tmp/theirs.kwork; do
		refused 1 'Permission denied' kwork top -f -i "$ROOT/tests/recordings/1.kwork" -o "$name"
	done
	[ "$(cat notes /tmp/theirs.kwork)" = $'precious\nprecious' ]
}

# bats test_tags=full
@test "if its memory limit is lowered during a run, kwork folds stacks and is not killed" {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	make_cgroups
	background sh -c "echo \$\$ >$cgroup/cgroup.procs; exec $KWORK profile -e page-faults -c 1 --unwind fp --json -o out" 2>err
	measuring=$!
	eventually grep -qs '^Measuring' err
	echo $(($(cat "$cgroup/memory.current") + (12 << 20))) >"$cgroup/memory.max"
	"$LOAD" fault-paths 16 100 >/dev/null
	stop_kwork
	check '(.lost.folded_samples | at_least(1)), (.lost.stack_table as $full | samples(.names[0] == "touch") | within(65536 - $full; 65536))'
}

# bats test_tags=guest
@test "under a low memory limit kwork refuses to start, names the cgroup, and causes no OOM kill" {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	make_cgroups
	limited=(sh -c "echo 0 >$cgroup/inner/cgroup.procs; exec \"\$@\"" - "$KWORK")
	echo 16M >"$cgroup/memory.max"
	refused 1 "needs at least [0-9]+ MiB of memory, and cgroup /${cgroup##*/} has 1[0-5] left; raise" "${limited[@]}" top -T 1
	echo 40M >"$cgroup/memory.max"
	"${limited[@]}" report --json -- "$LOAD" udp 100 >out
	check 'runs("NET_RX") | is(100)'
	grep -x 'oom_kill 0' "$cgroup/memory.events"
	refused 1 'the machine has [0-9]+ left' kwork record --blame -T 1 --max-tasks 4194304 --max-queued 16777216 --max-events 4194304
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

@test "under lockdown's confidentiality mode counts and names still work, and kwork check names what does not" {
	lock_down confidentiality
	kwork check --json >out
	check -s 'map(select(.section != "machine" and .verdict != "ok") | [.topic, (.text | test("lockdown"))]) | is([["profile", true], ["--off-cpu", true]])'
	kwork top --by cgroup,queuer,name --json -- bash -c 'refresh_stats 10' >out
	check 'runs("refresh_vm_stats") | is(20)'
	kwork profile -F 200 --json -- "$LOAD" udp 40000 >out
	check 'samples(through("net_rx_action") and through("load_udp")) | at_least(1)'
	kwork offcpu --json -o out -- "$LOAD" sleeps flock 3 40 >truth
	check --slurpfile truth truth 'total(sleeps("sleeper") | select(.kind == "lock" and .waker_tid == $truth[0].waker_tid).count) | is(3)'
	kwork why --json -o out -- "$LOAD" sleeps flock 10 100 >truth
	check '(.findings[0] | [.lock, .culprit.name, .chain[0].kind] | is(["file", "waker", "timer"])), (.not_seen | tostring | test("stacks") | is(true))'
	refused 1 'lockdown.*PID namespace' unshare --pid --fork --mount-proc "$KWORK" top -T 1
}
