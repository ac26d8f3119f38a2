#!/usr/bin/env bats
# timehist --format trace, from files. tests/peers/perfetto.bats gives such traces to Perfetto.

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../trace.bash"

RECORDING=$ROOT/tests/recordings/1.kwork

@test "a recording's trace has each of its events, on the track of its CPU or its thread" {
	zcat "$RECORDING" >stored
	kwork timehist -i "$RECORDING" -o out.trace
	read_trace out.trace
	check --slurpfile stored stored '([$stored | events] | map([.start_ns, .end_ns, .tid // "CPU \(.cpu) \(.class)"]) | sort) as $wanted
		| (.slices | map([.start, .stop, if .group == "CPUs" then .track else .tid end]) | sort | is($wanted)),
		(.slices | map(.cat) | unique | is(["irq", "softirq", "waiting", "workqueue"])),
		(.summary.events | is($wanted | length))'
	check --slurpfile stored stored '[$stored[] | select(.type == "window")] as $windows
		| (.counters | map(select(.name == "CPU 1 %")) | (map(.start) | is([$windows[].start_ns, $windows[-1].end_ns])),
			(.[0].args.task | near($windows[0] | 100 * .cpus[1].task_ns / window; 0.1)), (.[-1].args.idle | is(0))),
		(.counters | map(select(.name == "CPU %"))[:-1] | each(.args | .task + .softirq + .irq + .idle | near(100; 0.05)))'
}

@test "filters, --min and --time narrow a trace as they narrow the list" {
	for flags in '-k irq,softirq' '-k all -C 1' '-k all --min 5ms' '-k all --time +1,+2' '--state waiting'; do
		read -ra words <<<"$flags"
		kwork timehist -i "$RECORDING" --json "${words[@]}" >listed
		trace -i "$RECORDING" "${words[@]}"
		check --slurpfile listed listed '.slices | map(.stop) | sort | is([$listed | events.end_ns] | sort), (length | within(1; 152))'
	done
	trace -i "$RECORDING" -C 1
	check '[.counters[].name] | unique | is(["CPU %", "CPU 1 %"])'
	trace -i "$RECORDING" -n nobody
	check '.slices | is([])'
}

@test "names stay text, slices that overlap get lanes, and arrows end at the run or at a mark" {
	hard_events >hard
	trace -i hard
	check '(.slices | map(select(.cat == "workqueue")) | (map(.track) | unique | is(["CPU 0 workqueue"])),
			(map(.tid) | unique | length | is(2)), (.[1].name | is("a\"b\\c\\x1b\\xff\\x0a</script>é"))),
		(.slices | map(select(.tid == 7 and .dur > 0) | [.start, .stop])
			| is([[1000, 2001], [2001, 3002], [3500, 3600], [3002, 4000], [4000, 5000], [6000, 8000]])),
		(.arrows | map([.from | .tid, .name, .start] + [.to | .tid, .name, .start])
			| is([[8, "boss wakes worker", 2001, 7, "running", 3002], [8, "boss wakes worker", 5000, 7, "woken", 5000]])),
		(.slices[] | select(.cat == "gap") | [.track, .name, .start] | is(["Lost events", "1,234 events lost", 9000]))'
}

@test "hosts and boots share one axis, which a step of the wall clock does not move" {
	{
		event 100e9 101e9 '.time = "2026-01-01T00:00:00Z"'
		event 7e9 8e9 '.time = "2026-01-01T00:00:02Z" | .host = "b"'
		event 103e9 104e9 '.time = "2026-01-01T01:00:03Z"'
		event 20e9 21e9 '.time = "2026-01-01T02:00:00Z"'
	} >moved
	trace -i moved
	check '.slices | map([.tid, .start / 1e9]) | is([[7, 100], [10000007, 102], [7, 103], [7, 7300]])'
}

@test "after a year of uptime, times still fit a double to the nanosecond" {
	event 1 2 | sed 's/"start_ns":1,"end_ns":2/"start_ns":31536000123456789,"end_ns":31536000123456790/' >old
	trace -i old
	check '(.summary.origin_ns | is(3e16)), (.slices[0] | [.start, .dur] | is([1536000123456789, 1]))'
}

@test "more threads than are remembered keep their arrows" {
	event 0 0 '.state = "asleep" | .waker_class = "irq" | range(1; 17000) as $n | .tid = $n | .pid = $n | .end_ns = $n' >many
	kwork timehist -i many -o many.trace
	[ "$(grep -c flow_out many.trace) $(grep -c flow_in many.trace)" = '16999 16999' ]
}
