#!/usr/bin/env bats
# `--format perf` beside perf 6.12's own tables, under the same load.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Writes the result of `perf kwork ARGUMENT... -b` to `theirs`, and ours to `out`.
run_both() {
	start_kwork "$@" --format perf
	background "$ROOT/tests/bench/with-tracefs" "$ROOT/build/peers/perf" kwork "$@" -b >theirs
	local perf=$!
	eventually grep -qs 'Starting trace' theirs
	taskset -c 0 "$LOAD" udp 20000
	kill -INT $perf
	wait $perf
	stop_kwork
	sed -i '/Starting trace/d' theirs
}

# Reduces a table to the distinct shapes of its lines, in order: where each bar, point and unit is.
shapes() {
	sed -E '/^  [^ ].*\| [0-9]{4} \|/ { s/^.{32}/NAME/; s/[0-9 ]/_/g }
		/^ +[0-9]+ +[0-9]+ / { s/ ms  .*/ ms  NAME/; s/[0-9 ]/_/g }
		/^(Total|%Cpu|  Total)/ { s/\([0-9.]+%/(%/; s/[0-9 |]/_/g }' "$1" | uniq
}

@test "report has perf's layout, names and counts" {
	run_both report -S
	diff <(shapes theirs) <(shapes out)
	row='^  \(s\)NET_RX:3 +\| 0000 \|'
	[ "$(grep -E "$row" out | cut -d'|' -f4)" -ge 20000 ]
	[ "$(grep -E "$row" theirs | cut -d'|' -f4)" -ge 20000 ]
	grep ' ms |' out | cut -d'|' -f3 | sort -c -s -g -r
}

@test "latency has perf's layout and order" {
	run_both latency
	diff <(shapes theirs) <(shapes out)
	grep ' ms |' out | cut -d'|' -f3 | sort -c -s -g -r
}

@test "top has perf's layout, with a row for each idle task" {
	run_both top
	diff <(shapes theirs) <(shapes out)
	grep -F '[swapper/0]' theirs
	grep -F '[swapper/0]' out
}

@test "timehist has perf's layout" {
	"$ROOT/tests/bench/with-tracefs" "$ROOT/build/peers/perf" kwork -k softirq record -q -N -B -- "$LOAD" udp 10
	"$ROOT/build/peers/perf" kwork timehist >theirs
	kwork timehist -k softirq --min 0 --format perf -- "$LOAD" udp 10 >out
	diff <(grep -A2 'Runtime start' theirs) <(head -n 3 out)
	diff <(grep -m1 NET_RX theirs | sed 's/[0-9 ]/_/g') <(grep -m1 NET_RX out | sed 's/[0-9 ]/_/g')
}
