#!/usr/bin/env bats
# Long and heavy runs. SOAK_SECONDS sets the length of the mixed load. Memory levels off in 10 minutes
# and is first read after a quarter of the time, so under 2400 it may seem to grow.

source "$BATS_TEST_DIRNAME/../helpers.bash"

count_of() {
	PATH=$PATH:/usr/sbin bpftool --json "$1" show | jq length
}

bpf_objects_are() {
	[ "$(count_of prog) $(count_of map) $(count_of link)" = "$1" ]
}

# An orphan that has ended stays until init reaps it.
has_gone() {
	! grep -qsx "$1" /proc/[0-9]*/comm
}

net_rx() {
	awk '$1 == "NET_RX:" { for (i = 2; i <= NF; i++) sum += $i; printf "%.0f\n", sum }' /proc/softirqs
}

# Each thread wakes at least three times, since some kernels lose a few scheduler events a second.
@test "20,000 threads that exist at the start each have a row" {
	background "$LOAD" dozers 20000 700
	eventually grep -qs '^Threads:.20001' "/proc/$!/status"
	kwork top -p $! -T 2.5 --json >out
	check '(.tasks | length | is(20000)), (.lost.task_table | is(0))'
	kwork latency -p $! -T 2.5 --json >out
	check '(.tasks | length | is(20000)), (.tasks | each(.latency.count | at_least(1)))'
}

@test "20,000 threads that start later overflow the table, which is reported, and no time is lost" {
	kwork top --json -T 4 -- "$LOAD" dozers 20000 1000 >out
	check '(.lost.task_table | at_least(1)), (total(.tasks[] | on_cpu) - total(.cpus[].task_ns) | within(-2e7; 2e7))'
}

@test "kwork keeps its totals while it is stopped for a minute" {
	start_kwork top -I 1 --json
	before=$(net_rx)
	kill -STOP "$measuring"
	for _ in {1..20}; do
		"$LOAD" udp 100000
		"$LOAD" forks 1500 >/dev/null
		sleep 2.5
	done
	kill -CONT "$measuring"
	kernel=$(($(net_rx) - before))
	stop_kwork
	check -s --argjson kernel "$kernel" '(map(runs("NET_RX")) | add | within($kernel - 20; $kernel + 100)),
		(map(total(.tasks[] | on_cpu) - total(.cpus[].task_ns)) | add | within(-2e7; 2e7)),
		(map(.lost.task_table) | add | at_least(1))'
}

@test "500 starts and kills at random moments leave no program, map or child, and no warning" {
	before="$(count_of prog) $(count_of map) $(count_of link)"
	warnings=$(dmesg | grep -cE 'WARNING:|BUG:|Oops' || true)
	commands=(top report 'latency -k all' blame 'timehist -g' 'profile -g' 'record -f --profile --blame')
	signals=(KILL TERM INT)
	cp "$LOAD" doomed-child
	RANDOM=1
	for ((round = 0; round < 500; round++)); do
		# shellcheck disable=SC2086
		env --default-signal "$KWORK" ${commands[RANDOM % 7]} -- ./doomed-child udp 1000000000 &>/dev/null 3>&- &
		sleep "0.$(printf %03d $((RANDOM % 400)))"
		kill "-${signals[RANDOM % 3]}" $!
		wait $! || true
	done
	eventually bpf_objects_are "$before"
	eventually has_gone doomed-child
	[ "$(dmesg | grep -cE 'WARNING:|BUG:|Oops')" = "$warnings" ]
}

@test "if kwork is killed just after its fork, the command does not run" {
	background strace -f -o calls -e trace=prctl -e inject=prctl:delay_enter=3s "$KWORK" report -- touch ran
	eventually grep -qs PDEATHSIG calls
	child=$(awk '{ print $1 }' calls)
	kill -KILL "$(awk '/^PPid/ { print $2 }' "/proc/$child/status")"
	wait $! || true
	[ ! -e ran ]
}

# The kernel's tables are mapped too, and become resident page by page up to their fixed sizes.
resident() {
	awk '/^RssAnon/ { print $2 }' "/proc/$1/status"
}

descriptors() {
	find "/proc/$1/fd" -mindepth 1 | wc -l
}

# Runs a program that has a build id of its own in a cgroup of its own, and removes both.
run_job() {
	local scope=$cgroup/inner/$1.scope
	printf '\4\0\0\0\24\0\0\0\3\0\0\0GNU\0%20s' "$1" >note
	objcopy --update-section .note.gnu.build-id=note "$LOAD" "$1"
	mkdir "$scope"
	sh -c "echo 0 >$scope/cgroup.procs; exec ./$1 shares 30"
	sleep 0.4
	rmdir "$scope"
	rm "$1"
}

# Usage: mixed SECONDS. Tasks, queuers, programs and cgroups come and go. Run it in a subshell.
mixed() {
	echo 0 >"$cgroup/inner/cgroup.procs"
	for ((end = SECONDS + $1; SECONDS < end; )); do
		[ ! -e enough ] || break
		"$LOAD" udp 5000 && "$LOAD" ptys 5 50 && "$LOAD" forks 50 && "$LOAD" thread-exec 5 && "$LOAD" spinners 3 10
		"$LOAD" queuers "q$((SRANDOM % 100000))-" 10 0
		run_job "job${EPOCHREALTIME//[.,]/}"
	done >/dev/null
}

@test "under a mixed load, memory and descriptors stay flat and counts do not drift from the kernel's" {
	seconds=${SOAK_SECONDS:-3600}
	make_cgroups
	background "$KWORK" record --blame --profile --cgroup "$cgroup" -I 10 --keep $((seconds / 6)) -o kept.kwork 2>/dev/null
	outside=$(net_rx)
	start_kwork record --blame -I 10
	inside=$(net_rx)
	(mixed $((seconds / 4)))
	for pid in "${started[@]}"; do early[pid]="$(resident "$pid") $(descriptors "$pid")"; done
	(mixed $((seconds * 3 / 4)))
	for pid in "${started[@]}"; do
		read -r early_kb early_fds <<<"${early[pid]}"
		echo "# resident $early_kb kB, then $(resident "$pid") kB; $early_fds descriptors, then $(descriptors "$pid")" >&3
		(($(resident "$pid") < early_kb + early_kb / 10 + 2048 && $(descriptors "$pid") < early_fds + early_fds / 5))
	done
	inside=$(($(net_rx) - inside))
	stop_kwork
	outside=$(($(net_rx) - outside))
	kwork top -i out.kwork --by comm --json >out
	echo "# NET_RX $inside in /proc, $(jq '[.work[] | select(.name == "NET_RX").runtime.count] | add' out) here" >&3
	check --argjson least "$inside" --argjson most "$outside" '(.lost.unpaired as $lost | runs("NET_RX") | within($least - $lost - $least / 10000; $most)),
		(window as $window | .cpus | each(.task_ns + .softirq_ns + .irq_ns + .idle_ns | is($window))),
		(total(.tasks[] | on_cpu) - total(.cpus[].task_ns) | within(-2e7; 2e7)), (.lost.queuers | is(0))'
	kwork profile -i kept.kwork -s cgroup,comm,symbol --json >out
	check --argjson keep $((seconds / 6)) '(window | within($keep * 1e9; ($keep * 1.25 + 10) * 1e9)),
		([stacks | select(.names[0] == "spin")] | each(.comm as $comm | .cgroup | test("/inner/" + $comm + "[0-9]*[.]scope$") | is(true)))'
}

@test "the memory of serve --profile levels off over many pulls" {
	pulls=$((${SOAK_SECONDS:-3600} * 1000 / 3600))
	pull() {
		for ((left = $1; left > 0; left--)); do curl -sf --noproxy '*' -o profile.pb.gz "$address/debug/pprof/profile?seconds=1"; done
	}
	make_cgroups
	start_kwork serve --profile --cgroup "$cgroup" --listen 127.0.0.1:0
	address=$(grep -o 'http://[^/]*' err)
	background mixed $((pulls * 3))
	pull $((pulls / 4))
	early_kb=$(resident "$measuring") early_fds=$(descriptors "$measuring")
	pull $((pulls * 3 / 4))
	touch enough
	wait $!
	echo "# resident $early_kb kB, then $(resident "$measuring") kB; $early_fds descriptors, then $(descriptors "$measuring")" >&3
	(($(resident "$measuring") < early_kb + early_kb / 10 + 2048 && $(descriptors "$measuring") < early_fds + 5))
	zcat profile.pb.gz | grep -qa load_
}

@test "a debug file that is repeatedly truncated and rewritten crashes no report" {
	cp "$FIXTURES/linked-static" .
	background bash -c "while :; do cat $FIXTURES/static.debug >static.debug; done"
	for _ in {1..100}; do
		kwork profile -s srcline -I 10ms --json -- ./linked-static 100 >out
		check -s 'map(samples(true)) | add | at_least(20)'
	done
}
