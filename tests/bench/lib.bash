# shellcheck shell=bash
# What the benchmarks share: starting and stopping a tool, medians, and the table of results.

export KWORK=build/kwork LOAD=build/load
export PERF="tests/bench/with-tracefs build/peers/perf"
export PERF_RECORD="$PERF kwork -k sched,irq,softirq,workqueue record -q -N -B"
export LC_NUMERIC=C PATH=$PATH:/usr/sbin

# shellcheck disable=SC2034
read -ra unit_options < <(sed -n 's/^Environment="RECORD_OPTIONS=\(.*\)"/\1/p' packaging/kwork-record.service)
scratch=$(mktemp -d)
tool=
mkfifo "$scratch/said"

clean_up() {
	[ -z "$tool" ] || kill -KILL "$tool"
	rm -rf "$scratch"
}
trap clean_up EXIT

# Starts a command on CPU 0, and returns once it says that it is measuring.
start_tool() {
	local line
	taskset -c 0 env --default-signal=INT stdbuf -oL "$@" >"$scratch/said" 2>&1 &
	tool=$!
	exec 8<"$scratch/said"
	while read -r line <&8; do
		[[ $line =~ ^(Measuring|Starting trace|Tracing) ]] && return
	done
	echo "$* did not start: $line" >&2
	exit 1
}

# The signal may go to a child of the tool instead.
stop_tool() {
	kill -INT $((${1:-$tool}))
	cat <&8 >"$scratch/result"
	wait "$tool" || true
	tool=
}

cpu_ns() {
	awk '{ sum += $1 } END { printf "%.0f", sum }' /proc/"$tool"/task/*/schedstat
}

peak_mb() {
	awk '/^VmHWM/ { print $2 * 1024 / 1e6 }' "/proc/$tool/status"
}

median() {
	sort -g "$1" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

calc() {
	awk "BEGIN { print $1 }"
}

# Usage: ratio LABEL OURS THEIRS UNIT. Prints a line of the table.
ratio() {
	printf '%-50s %7.2f / %7.2f %-3s = %5.2f\n' "$@" "$(calc "$2 / $3")"
}

# Usage: amount LABEL VALUE UNIT
amount() {
	printf '%-50s %7.2f %s\n' "$1" "${2:-nan}" "$3"
}
