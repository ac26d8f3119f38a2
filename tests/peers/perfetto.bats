#!/usr/bin/env bats
# The traces of timehist, as Perfetto's trace processor reads them.

source "$BATS_TEST_DIRNAME/../perfdata/perf.bash"
source "$BATS_TEST_DIRNAME/../trace.bash"

SLICES='select s.ts, s.dur, s.name, s.category, t.tid from slice s join thread_track k on k.id = s.track_id join thread t using (utid)'

# Usage: ask SQL... Prints the rows of each query on `written.trace`.
ask() {
	node "$ROOT/tests/peers/perfetto.js" "$ROOT"/build/peers/perfetto/v*/ written.trace "$@"
}

# Perfetto has no complaint about that file, and has each slice, arrow and counter of it exactly.
reads_all() {
	ask "select name from stats where value > 0 and (severity != 'info' or name glob '*slice*' or name glob '*flow*' or name glob 'json*')" \
		"$SLICES" 'select a.ts as start, b.ts as stop from flow join slice a on a.id = slice_out join slice b on b.id = slice_in' \
		'select ts, value from counter' >perfetto
	check --slurpfile perfetto perfetto '$perfetto as [$complaints, $slices, $flows, $values] | ($complaints | is([])),
		(.slices | (length | at_least(10)), (map([.start, .dur, .name, .cat, .tid]) | sort | is($slices | map([.[]]) | sort))),
		(.arrows | map([.from.start, .to.start]) | sort | is($flows | map([.[]]) | sort)),
		([.counters[] | [.start] + (.args[] | [.])] | sort | is($values | map([.[]]) | sort))'
}

@test "Perfetto reads all of a recording, and of events that are hard to draw" {
	trace -i "$ROOT/tests/recordings/1.kwork"
	reads_all
	hard_events >hard
	trace -i hard
	reads_all
}

@test "Perfetto reads all of a live trace" {
	trace --min 0 -- sh -c "$LOAD spinners 3 50; $LOAD udp 500; $LOAD forks 50; $LOAD sleeps pipe 20 2"
	check '.arrows | length | at_least(20)'
	reads_all
}

@test "Perfetto reads all of perf sched record, and its runs and waits are those of perf sched timehist" {
	perf sched record -q --no-bpf-event -m 8M -- sh -c "$LOAD spinners 3 100; $LOAD sleepers 8 50" >/dev/null
	trace -i perf.data
	reads_all
	lost=$(jq '.summary.lost | .switch_events + .records' out)
	origin_ns=$(jq .summary.origin_ns out)
	ask "select (run.ts + run.dur + $origin_ns) / 1000 as stop_us, extract_arg(run.arg_set_id, 'args.cpu') as cpu,
			run.dur / 1000 as run_us, wait.dur / 1000 as wait_us
		from slice run left join slice wait on wait.category = 'waiting' and wait.track_id = run.track_id and wait.ts + wait.dur = run.ts
		where run.category = 'running'" >out
	perf sched timehist -i perf.data 2>/dev/null | awk '/^ *[0-9]/ && $3 != "<idle>" {
		gsub(/[].[]/, "")
		print "{\"stop_us\":" $1 ",\"cpu\":" $2 + 0 ",\"run_us\":" $NF + 0 ",\"wait_us\":" $(NF - 1) + 0 "}" }' >theirs
	# perf has no start for a CPU's first slice, guesses one where a switch is missing, and has no wait after a preemption.
	check --slurpfile theirs theirs --argjson cut $(($(nproc) + 2 * lost)) 'def key: [.stop_us, .cpu, .run_us] | tojson;
		INDEX(key) as $ours | $theirs | map(.ours = $ours[key]) | (length | at_least(400)),
		(map(select(.ours | not)) | length | within(0; $cut)),
		(map(select(.ours and .wait_us > 0)) | total(.[].wait_us) as $sum | total(.[].ours.wait_us) | near($sum; 5))'
}
