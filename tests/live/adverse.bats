#!/usr/bin/env bats
# kwork in namespaces, with few capabilities, beside copies of itself, and with an output that stalls.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Runs kwork as nobody, with CAP_BPF and CAP_PERFMON.
with_two_capabilities() {
	setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon \
		/proc/self/fd/9 "$@" 9<"$KWORK" 8<"$LOAD"
}

# bats test_tags=sanitized
@test "kwork check finds that every command attaches, and passes its five self-tests" {
	kwork check --json >out
	check -s '(map(select(.section == "commands" and .verdict == "ok").topic) | length | is(10)),
		(map(select(.section == "answers") | [.topic, .verdict]) | is([["top", "ok"], ["report", "ok"], ["latency", "ok"], ["offcpu", "ok"], ["profile", "ok"]]))'
}

@test "kwork check fails if the kernel's counter disagrees, and names the fix for what cannot attach" {
	mkfifo softirqs
	background bash -c 'for ((n = 0; ; n += 5000)); do echo "NET_RX: $n" >softirqs; sleep 0.05; done'
	run -1 unshare --mount sh -c "mount --bind softirqs /proc/softirqs && exec $KWORK check"
	has_line '^  failed +report +1,[0-9]{3} runs of NET_RX; /proc/softirqs says 5,000'
	run -1 setpriv --reuid=65534 /proc/self/fd/9 check 9<"$KWORK"
	has_line '^  failed +privilege +none; run as root'
	has_line '^  failed +top +no privilege to load BPF'
	run -1 with_btf /dev/null check
	has_line '^  failed +btf +none; mount /sys'
}

@test "CAP_BPF and CAP_PERFMON are enough for exact counts, with names" {
	with_two_capabilities report --json -- /proc/self/fd/8 ptys 5 20 >out
	check --argjson others "$(host_or_guest 20 0)" 'runs("flush_to_ldisc") | within(99; 100 + $others)'
	with_two_capabilities blame --min 0 --json -- /proc/self/fd/8 sleepers 1 20 >out
	check 'adds_up'
}

@test "in a time namespace the times are right" {
	for offset in 100000 -1; do
		unshare --time --monotonic=$offset --fork "$KWORK" top --json -- "$LOAD" named shifted 200 >out
		check '(window | within(2e8; 6e10)), (cpu_clock_limit(tasks("shifted")) | at_least(1.99e8)),
			(.cpus | each(.irq_ns + .softirq_ns | within(0; 2e8))),
			(total(.tasks[] | on_cpu) - total(.cpus[].task_ns) | within(-5e7; 5e7))'
	done
	unshare --time --monotonic=100000 --fork "$KWORK" timehist --min 0 -n NET_RX --json -- "$LOAD" udp 20 >out
	check -s '[events] | length | at_least(20)'
}

@test "in a cgroup namespace, paths are that namespace's" {
	make_cgroups
	sh -c "echo \$\$ >$cgroup/cgroup.procs; exec unshare --cgroup --mount sh -c '
		umount ${cgroup%/*}; mount -t cgroup2 none ${cgroup%/*}
		exec $KWORK top --by cgroup --cgroup inner --json -- sh -c \"echo 0 >${cgroup%/*}/inner/cgroup.procs; exec $LOAD spin 100\"'" >out
	check '(.tasks | map(.cgroup) | is(["/inner"])), (cpu_clock_limit(.tasks[]) | at_least(9.9e7))'
}

@test "with the /proc of another PID namespace, stacks are refused and totals still work" {
	refused 1 '/proc is of another PID namespace.*mount-proc' unshare --pid --fork "$KWORK" profile -- true
	unshare --pid --fork "$KWORK" top --json -- "$LOAD" named inside 100 >out
	check 'cpu_clock_limit(tasks("inside")) | at_least(9.9e7)'
}

# bats test_tags=sanitized
@test "a cgroup is shown as its unit or its container's short id, and --cgroup accepts that name" {
	make_cgroups
	id=$(printf '%x' $$ | sha256sum | cut -c1-64)
	scope=$cgroup.slice/docker-$id.scope
	mkdir -p "$scope"
	in_scope=(sh -c "echo 0 >$scope/cgroup.procs; exec $LOAD spinners 3 50")
	kwork top --by cgroup --cgroup "${id:0:12}" --format table -o run.kwork -- "${in_scope[@]}" >printed
	run -0 kwork blame --by cgroup --cgroup "docker-${id:0:12}.scope" -- "${in_scope[@]}"
	eventually rmdir "$scope" "$cgroup.slice"
	grep -E " task +docker-${id:0:12}.scope\$" printed
	has_line "^docker-${id:0:12}.scope waited"
	kwork top -i run.kwork --by cgroup --cgroup "${id:0:12}" --json >out
	check --arg path "${scope#"${cgroup%/*}"}" '.tasks | map(.cgroup) | is([$path])'
}

@test "a low soft limit on open files is raised, and a low hard one is named" {
	bash -c "ulimit -Sn 12; exec $KWORK report --json -- $LOAD udp 100" >out
	check 'runs("NET_RX") | at_least(100)'
	for files in 6 12 24 48; do
		refused 1 'too many open files.*ulimit' bash -c "ulimit -n $files; exec $KWORK top -T 1"
	done
}

@test "four copies at once give the same counts" {
	for copy in 1 2 3 4; do
		background "$KWORK" report --json -o "out$copy" 2>"err$copy"
		eventually grep -qs '^Measuring' "err$copy"
	done
	taskset -c 1 "$LOAD" udp 5000
	refresh_stats 100
	kill -INT "${started[@]}"
	wait "${started[@]}"
	cat out[1-4] >out
	check -s --argjson others "$(host_or_guest 100 0)" '(length | is(4)),
		each((runs("NET_RX") | within(5000; 5000 + $others)), ((.cpus | length) as $cpus | runs("refresh_vm_stats") | is(100 * $cpus)))'
}

@test "totals stay exact while the reader of the output stalls" {
	mkfifo pipe
	background bash -c 'exec <pipe; eventually test -e go; exec cat >out'
	reader=$!
	background "$KWORK" report -I 5ms --json >pipe 2>err
	measuring=$!
	eventually grep -qs '^Measuring' err
	eventually is_blocked "$measuring"
	"$LOAD" udp 5000
	sleep 0.5 # the stall lasts for 100 more intervals
	touch go
	stop_kwork
	wait $reader
	check -s --argjson others "$(host_or_guest 100 0)" '([.[1:][].start_ns] as $starts | [.[:-1][].end_ns] | is($starts)),
		(map(runs("NET_RX")) | add | within(5000; 5000 + $others))'
}
