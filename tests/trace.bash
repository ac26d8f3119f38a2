# shellcheck shell=bash
# Reads the Trace Event JSON of `timehist --format trace`.

# Usage: read_trace FILE. Puts its slices, arrows and counters in `out`, with times in nanoseconds.
# Fails for what a viewer would drop: a slice that partly overlaps another, or half an arrow.
read_trace() {
	jq -c 'def ns: . * 1000 | round;
		def names($what; id): map(select(.name == $what and .ph == "M")) | INDEX(id) | map_values(.args.name);
		def nests: reduce sort_by(.start, -.dur)[] as $slice ([];
			map(select(. > $slice.start)) | if any(. < $slice.stop) then error("overlap: \($slice)") else . + [$slice.stop] end);
		def arrow: { from: map(select(.flow_out)), to: map(select(.flow_in)) }
			| if map(length) == [1, 1] and .from[0].start <= .to[0].start then map_values(.[0]) else error("arrow: \(.)") end;
		.otherData as $summary | .traceEvents | names("thread_name"; .tid) as $tracks | names("process_name"; .pid) as $groups
		| map(select(.ph != "M") | .start = (.ts | ns) | .track = $tracks["\(.tid)"] | .group = $groups["\(.pid)"])
		| map(select(.ph == "X") | .dur |= ns | .stop = .start + .dur) as $slices
		| ($slices | group_by(.tid) | map(nests) | empty),
		{ $summary, $slices, counters: map(select(.ph == "C")), arrows: ($slices | map(select(.bind_id)) | group_by(.bind_id) | map(arrow)) }' \
		"$1" >out
}

# Usage: trace ARGUMENT... Makes `written.trace`, and reads it.
trace() {
	kwork timehist -o written.trace "$@"
	read_trace written.trace
}

# Usage: event START END JQ. Prints a line of `timehist --json`. JQ changes a wait of thread 7.
event() {
	jq -nc --argjson start "$1" --argjson stop "$2" '{ schema: 1, type: "event", host: "a", start_ns: $start, end_ns: $stop,
		class: "task", state: "waiting", name: "worker", tid: 7, pid: 7, cpu: 0 } | '"${3:-.}"
}

# Prints events with all that is hard to draw: names, overlaps, arrows, and lengths that round badly.
hard_events() {
	local work='del(.tid, .pid) | .state = "running" | .class = "workqueue"'
	local woken='.state = "asleep" | .waker_class = "task" | .waker = "boss" | .waker_tid = 8 | .waker_pid = 8'
	event 1000 2001 "$woken"
	event 2001 3002
	event 3500 3600
	event 3002 4000 '.state = "running"'
	event 3997 5000 "$woken"
	event 4000 6000 "$work"' | .name = "first"'
	event 5000 7000 "$work"' | .name = "a\"b\\c\\x1b\\xff\n</script>é"'
	event 6000 8000 '.state = "running"'
	event 9000 9000 '{ schema, type: "lost", host, start_ns, end_ns, count: 1234 }'
}

# Usage: perf_slices FILE. Prints the CPU, tid, start and end of each time slice whose two switches perf shows.
perf_slices() {
	perf script -i "$1" --ns --show-lost-events -F trace:cpu,time,event,trace | awk '
		match($0, /\[[0-9]+\]/) { cpu = substr($0, RSTART + 1) + 0; time = $2; gsub(/[.:]/, "", time); sub(/^0+/, "", time) }
		/PERF_RECORD_LOST/ { tid[cpu] = 0 }
		$3 == "sched:sched_switch:" {
			if (tid[cpu] && index($0, " prev_pid=" tid[cpu] " "))
				print "[" cpu "," tid[cpu] "," start[cpu] "," time "]"
			tid[cpu] = substr($(NF - 1), length("next_pid=") + 1) + 0
			start[cpu] = time
		}'
}
