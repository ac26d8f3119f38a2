#!/usr/bin/env bats
# The examples that are safe on the host. tests/vm and tests/packaging have the others.

source "$BATS_TEST_DIRNAME/../examples.bash"

# bats test_tags=slow
@test "every example that reads only its own processes' stacks runs" {
	# A guest has no perf, and runs the others.
	[ -z "${KWORK_GUEST:-}" ] || skip "the examples need perf"
	make_props
	perf record -q -N -g -o perf.data -- "$LOAD" spin 30
	"$ROOT/tests/bench/with-tracefs" perf sched record -q -N -o sched.data -- "$LOAD" sleepers 2 5
	cp perf.data before.data
	cp perf.data after.data
	examples_for host
	((${#examples[@]} > 60))
	for example in "${examples[@]}"; do
		HOME=$PWD run_example "$example"
	done
	# The docs say of this file that it has all that the trace views use.
	"$KWORK" report -i trace.data --json >out
	check '.measured.lacks // [] | . - ["build_ids"] | is([])'
}
