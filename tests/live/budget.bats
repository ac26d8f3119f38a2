#!/usr/bin/env bats
# The BPF instructions and calls on the common path of an event, for each set of options, as Debian's clang 14
# builds them. Raise a figure only with a run of `make bench` that shows what it costs.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# A task or a work function whose first entry is taken leaves the common path at every event. That depends on
# pids and kernel addresses, so these tables are large. Their size does not change the instructions.
# The larger budgets allow for a collision at every event in the other hash tables.
SPARSE_TABLES=(--max-tasks 262144 --max-work 65536)

# Usage: within_budgets PROGRAMS LOAD-ARGUMENT..., with lines of "INSTRUCTIONS CALLS ARGUMENT..." as input.
# The batch policy makes every switch a sleep. The file `paths` has the source line of each instruction.
within_budgets() {
	local load instructions calls line arguments ran called
	background taskset -c 1 chrt --batch 0 "$LOAD" "${@:2}"
	load=$!
	while read -r instructions calls line; do
		rm -f paths
		read -ra arguments <<<"${line/LOAD/$load}"
		PATHS=paths PROGRAMS=$1 LD_PRELOAD=$ROOT/build/paths.so \
			"$ROOT/build/kwork" "${arguments[@]}" "${SPARSE_TABLES[@]}" -T 0.1 >/dev/null
		read -r ran called < <(awk '{ all += $1 } $2 == "call" { calls += $1 } END { printf "%.0f %.0f\n", all, calls }' paths)
		echo "$line: $ran instructions of $instructions, and $called calls of $calls"
		((ran <= instructions && ran > instructions * 2 / 3 && called <= calls)) || echo "$line" >>over
	done
	[ ! -e over ]
}

@test "a switch and a wakeup stay within their budgets" {
	within_budgets 'on_switch_blame on_switch_sleep on_waking_sleep on_sched_exit' ping-pong <<-'EOF'
		125 2 top
		215 3 latency -k sched
		555 3 blame
		650 6 offcpu -p LOAD --tree
		370 5 profile --off-cpu -g -p LOAD --tree
		590 3 record -f --blame
		1160 7 record -f --full -p LOAD --tree
	EOF
}

@test "a softirq stays within its budget" {
	within_budgets 'on_softirq_raise on_softirq_entry on_softirq_exit' udp 1000000000 <<-'EOF'
		145 5 report
		105 5 latency
		535 6 blame
		175 6 offcpu -p LOAD
		660 9 record -f --full -p LOAD
	EOF
}

@test "a work item stays within its budget" {
	within_budgets 'on_work_queued on_work_start on_work_end' ptys 1 1000000000 <<-'EOF'
		310 8 report
		330 8 latency
		775 19 record -f --full -p LOAD
	EOF
}

@test "random programs give the same results once they are specialized" {
	run -0 "$ROOT/build/specialized" 1000
	((output > 10000))
}
