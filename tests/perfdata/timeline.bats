#!/usr/bin/env bats
# timehist --format trace on a perf.data, against the records that `perf script` prints.

source "$BATS_TEST_DIRNAME/perf.bash"
source "$BATS_TEST_DIRNAME/../trace.bash"

SCHED=$HOME/sched

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	perf sched record -q --no-bpf-event -m 8M -o sched -- sh -c "$LOAD spinners 3 40 >/dev/null & $LOAD sleeps flock 8 10; wait" >truth
}

# Usage: has_perfs_slices FILE. Only a slice that a gap or an edge of the file cuts may differ from perf's.
has_perfs_slices() {
	perf_slices "$1" >theirs
	check --argjson cpus "$(nproc)" --slurpfile theirs theirs '.summary as $summary | ($summary.lost.switch_events + $summary.lost.records) as $lost
		| [.slices[] | select(.cat == "task") | [(.track[4:] | tonumber), .args.tid, (.start, .stop | . + $summary.origin_ns)]]
		| ($theirs | length | at_least(20)), ($theirs - . | length | within(0; $lost)), (. - $theirs | length | within(0; 2 * ($cpus + $lost)))'
}

@test "each time slice is on its CPU, and a thread's states fill its life" {
	trace -i "$SCHED"
	has_perfs_slices "$SCHED"
	check '[.slices[] | select(.cat == "task") | [.args.tid, .start, .stop]] as $on_cpus
		| [.slices[] | select(.cat == "running") | [.tid, .start, .stop]] | is($on_cpus)'
	check --slurpfile truth "$HOME/truth" '$truth[0] as $truth | total(.summary.lost | .switch_events, .wakeups) as $lost
		| (.slices | map(select(.tid == $truth.tid and .cat != "wakeup")) | sort_by(.start, .stop)
			| (map(.cat) | unique | is(["asleep", "running", "waiting"])),
			([range(1; length) as $i | select(.[$i].start != .[$i - 1].stop)] | length | within(0; 2 * $lost))),
		([.arrows[] | select(.from.tid == $truth.waker_tid and .to.tid == $truth.tid and .to.name == "running")] | length | at_least(4))'
}

@test "the counters agree with the time slices, between the CPU's first and last records and away from gaps" {
	trace -i "$SCHED"
	check '[.slices[] | select(.track == "CPU 0")] as $slices | [.counters[] | select(.name == "CPU 0 %")] as $steps
		| [range(.summary | .start_ns - .origin_ns; $slices[-1].stop - 1e7; 1e7) as $start
			| { share: ($steps | map(select(.start <= $start))[-1].args),
			inside: [$slices[] | .ns = ([.stop, $start + 1e7] | min) - ([.start, $start] | max) | select(.ns > 0)] }]
		| map(select(.share.task + .share.idle > 0))[1:] | map(select(all(.inside[]; .cat == "task")))
		| each(total(.inside[].ns) / 1e5 - .share.task | within(-0.01; 0.01))'
}

@test "--time cuts the timeline at both edges" {
	trace -i "$SCHED"
	jq '.summary.origin_ns as $origin | [.slices[] | select(.cat == "waiting")] | max_by(.dur)
		| { tid, span: [.start + .dur / 4, .stop - .dur / 4 | (. + $origin) / 1e3 | floor / 1e6] }' out >longest
	trace -i "$SCHED" --time "$(jq -r '.span | map(tostring) | join(",")' longest)"
	check --slurpfile wait longest '(.summary | [.start_ns - .origin_ns, .end_ns - .origin_ns - 1]) as [$start, $stop]
		| .slices | each(.start, .stop | within($start; $stop + 1)),
		(map(select(.tid == $wait[0].tid) | [.name, .start, .stop, .args.open]) | is([["waiting", $start, $stop, true]]))'
}

@test "a file without wakeups still has its time slices, and one of work has that" {
	record -a -m 8M -e sched:sched_switch -o switches -- "$LOAD" sleepers 4 20
	trace -i switches
	has_perfs_slices switches
	check 'none(.slices[] | select(.cat == "asleep"))'
	refused 1 'has no wakeups' kwork timehist -i switches --format trace --state asleep
	perf kwork record -q --no-bpf-event -m 8M -o work -- taskset -c 1 "$LOAD" udp 500
	trace -i work
	check '[.slices[] | select(.name == "NET_RX" and .track == "CPU 1 softirq")] | length | at_least(500)'
}

@test "records that perf lost are a gap on their CPU" {
	# shellcheck disable=SC2016
	perf sched record -q --no-bpf-event -m 1 -o lossy -- sh -c 'kill -STOP $PPID; "$0" sleepers 4 50; kill -CONT $PPID; "$0" sleepers 1 20' "$LOAD"
	perf script -i lossy --show-lost-events -F trace:cpu,time,event |
		awk '/ sched:/ { begun = 1 } begun && /PERF_RECORD_LOST lost/ && match($0, /\[[0-9]+\]/) { print "[\"CPU " substr($0, RSTART + 1) + 0 "\"," $NF "]" }' >theirs
	trace -i lossy
	check --slurpfile theirs theirs '($theirs | length | at_least(1)), ($theirs - [.slices[] | select(.cat == "gap") | [.track, .args.count]] | is([])),
		(.summary.lost.records as $lost | total(.slices[] | select(.track == "Losses").args.records) | is($lost))'
}
