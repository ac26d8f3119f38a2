#!/usr/bin/env bats
# An hour of mixed load, or SOAK_SECONDS. The last quarter is compared with the second. Memory takes
# 10 minutes to level off, so under 2400 it may seem to grow.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: watch_use NAME. Each second, appends the anonymous memory and the descriptors of each kwork to NAME.PID.
# The kernel's tables are mapped too, and become resident page by page up to their fixed sizes.
watch_use() {
	while sleep 1; do
		for pid in "${kworks[@]}"; do
			echo "$(awk '/^RssAnon/ { print $2 }' "/proc/$pid/status") $(find "/proc/$pid/fd" -mindepth 1 | wc -l)" >>"$1.$pid"
		done
	done
}

# Of both columns. A single reading says little, since a recorder's memory rises and falls with each rollup.
medians() {
	jq -Rnr '[inputs | split(" ") | map(tonumber)] | transpose | map(sort[length / 2 | floor]) | join(" ")' "$1"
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
		"$LOAD" udp 5000 && "$LOAD" ptys 5 50 && "$LOAD" forks 50 && "$LOAD" thread-exec 5 && "$LOAD" spinners 3 10
		"$LOAD" queuers "q$((SRANDOM % 100000))-" 10 0
		run_job "job${EPOCHREALTIME//[.,]/}"
	done >/dev/null
}

watched_quarter() {
	background watch_use "$1"
	(mixed $((seconds / 4)))
	cp profile.pb.gz "$1.pb.gz" # the next one may be of an idle cgroup
	kill $!
	for pid in "${kworks[@]}"; do
		echo "# $1, $(tr '\0' ' ' <"/proc/$pid/cmdline" | cut -d ' ' -f 2,3): $(medians "$1.$pid") (kB, descriptors)" >&3
	done
}

# Usage: pull_profiles ADDRESS. Each profile replaces the last, and adds a line to `pulls`.
pull_profiles() {
	while curl -sf --noproxy '*' -o next.pb.gz "$1/debug/pprof/profile?seconds=1"; do
		mv next.pb.gz profile.pb.gz
		echo >>pulls
	done
}

@test "under a mixed load, memory and descriptors stay flat and counts do not drift from the kernel's" {
	seconds=${SOAK_SECONDS:-3600}
	make_cgroups
	background "$KWORK" record --full --cgroup "$cgroup" --keep $((seconds / 6)) --keep-size 512MB -o kept.kwork 2>/dev/null
	background "$KWORK" serve --profile --cgroup "$cgroup" --listen 127.0.0.1:0 2>serving
	eventually grep -qs http:// serving
	outside=$(net_rx)
	start_kwork record --blame -I 10
	inside=$(net_rx)
	kworks=("${started[@]}")
	background pull_profiles "$(grep -o 'http://[^/]*' serving)"
	puller=$!
	(mixed $((seconds / 4)))
	watched_quarter early
	(mixed $((seconds / 4)))
	watched_quarter late
	kill "$puller"
	echo "# $(wc -l <pulls) profiles pulled" >&3
	has_lines $((seconds / 2)) pulls
	zcat late.pb.gz | grep -qa load_
	inside=$(($(net_rx) - inside))
	stop_kwork
	outside=$(($(net_rx) - outside))
	kwork top -i out.kwork --by comm --json >out
	echo "# NET_RX $inside in /proc, $(jq '[.work[] | select(.name == "NET_RX").runtime.count] | add' out) here" >&3
	check --argjson least "$inside" --argjson most "$outside" '(.lost.unpaired as $lost | runs("NET_RX") | within($least - $lost - $least / 10000; $most)),
		(window as $window | .cpus | each(.task_ns + .softirq_ns + .irq_ns + .idle_ns | is($window))),
		(total(.tasks[] | on_cpu) - total(.cpus[].task_ns) | within(-2e7; 2e7)), (.lost.queuers | is(0))'
	kwork profile -i kept.kwork -s cgroup,comm,symbol --json >out
	check --argjson keep $((seconds / 6)) '(window | within($keep * 1e9; ($keep * 1.25 + 30) * 1e9)),
		([stacks | select(.names[0] == "spin")] | each(.comm as $comm | .cgroup | test("/inner/" + $comm + "[0-9]*[.]scope$") | is(true)))'
	kwork offcpu -i kept.kwork --by comm --json >out
	check '(.lost | (.sleep_table, .task_table) | is(0)), (tasks("short-lived") | .lifetime_ns as $lifetime | parts | near($lifetime; 1))'
	for pid in "${kworks[@]}"; do
		read -r early_kb early_fds < <(medians "early.$pid")
		read -r late_kb late_fds < <(medians "late.$pid")
		((late_kb < early_kb + early_kb / 10 + 2048 && late_fds < early_fds + early_fds / 5))
	done
}
