#!/usr/bin/env bats
# The perf.data reader pairs tracepoints by the same rules as the BPF programs. Here both watch one
# run of a workload, and must agree on that workload's own rows.
#
# Both read the clock inside the same tracepoint, so their times differ by the length of one probe:
# 1 or 2 us, unless the hypervisor takes the CPU away just then. Steal time has no upper bound, so
# runs and waits are compared one by one, to 10 us, and a tenth of them may differ. So may one more
# for each switch event that either side lost.

source "$BATS_TEST_DIRNAME/perf.bash"

# Usage: same_events NAME COUNT. The file has at least COUNT such events, and the live run the same,
# but for one at each edge of perf's window.
same_events() {
	grep -hE "\"name\":\"$1\"|\"type\":\"summary\"" live.json perf.json >out
	# shellcheck disable=SC2016
	check -s --arg name "$1" --argjson count "$2" '
		def blamed_on_us: total(.blame[]? | select(.name == "rival" or .name == "sleeper").delay_ns);
		def times: [.start_ns, .latency_ns, .self_ns, blamed_on_us] | map(. // -1e6);
		def matches($other): .queue == $other.queue and all([times, ($other | times)] | transpose[]; .[0] - .[1] | fabs <= 1e4);
		total(.[].lost.switch_events) as $lost | (map(.type) | index("summary")) as $split
		| [.[:$split], .[$split:] | map(select(.name == $name))] as [$live, $file] | ($file | length) as $all
		| ($all | at_least($count - $lost)), (($live | length) - $all | fabs | within(0; $lost + 2)),
		([$file[] | select(. as $event | any($live[] | select(.end_ns - $event.end_ns | fabs <= 1e4); matches($event)) | not)]
			| length | within(0; $all / 10 + $lost))'
}

@test "live and from perf.data, a workload has the same runs, waits and culprits" {
	local refresh="for _ in {1..50}; do echo 1 >/proc/sys/vm/stat_refresh; done"
	local events='irq:*,workqueue:*,sched:sched_switch,sched:sched_wak*,sched:sched_migrate_task'
	[ "$(uname -m)" != x86_64 ] || events+=',irq_vectors:[!i]*_e[nx]*'
	ln -s "$LOAD" rival
	ln -s "$LOAD" sleeper
	start_kwork record -o live.kwork --blame --min 0
	record -a -R -c 1 -m 16M -k mono -o perf.data -e "$events" -- taskset -c 0 bash -c \
		"$refresh; $LOAD udp 200; ./rival spin 200 & ./sleeper bursts 200 300 100; wait"
	stop_kwork
	kwork timehist -k all -C 0 --json -i perf.data >perf.json
	kwork timehist -k all -C 0 --json -i live.kwork --time "$(tail -1 perf.json | jq -r '"\(.start_ns / 1e9),\(.end_ns / 1e9)"')" >live.json
	same_events refresh_vm_stats 50
	same_events NET_RX 200
	same_events sleeper 200
	same_events rival 20
	{ kwork top --json -i live.kwork && kwork top --json -i perf.data; } >out
	check -s 'total(.[].lost.switch_events) as $lost
		| (map(total(tasks("sleeper").slices)) | .[0] - .[1] | within(-$lost; $lost)),
		(map(total(tasks("rival") | on_cpu)) | .[0] as $live | .[1] | near($live; 10))'
}
