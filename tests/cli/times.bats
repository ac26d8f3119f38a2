#!/usr/bin/env bats
# The times that reports print, and --time on files in which the wall clock was set.

source "$BATS_TEST_DIRNAME/../helpers.bash"

KWORK=$ROOT/build/sanitized/kwork
GUEST=$ROOT/tests/recordings/1.kwork
export TZ=UTC

# Usage: stepped SECONDS. 200 windows of a second from 12:00, with the clock stepped by SECONDS after the 90th.
# The run in window N takes N us, but for the one in window 130, which is the longest.
stepped() {
	jq -nc --argjson step "$1" 'range(200) as $s | (($s + 10) * 1e9) as $start
		| (1769860800 + $s + (if $s >= 90 then $step else 0 end) | todate) as $time
		| (if $s == 130 then 5e6 else $s * 1e3 + 1 end) as $ns
		| { schema: 1, type: "event", class: "softirq", name: "NET_RX", id: 3, cpu: 0, host: "db1", time: $time, start_ns: $start, end_ns: ($start + $ns) },
		{ schema: 1, type: "window", host: "db1", time: $time, start_ns: $start, end_ns: ($start + 1e9),
			measured: { runtime: ["softirq"], events: ["softirq"] }, cpus: [{ cpu: 0, idle_ns: 1e9 }],
			work: [{ class: "softirq", name: "NET_RX", cpu: 0, cpu_ns: $ns, runtime: { count: 1, total_ns: $ns, self_ns: $ns, max_ns: $ns, max_start_ns: $start } }] }' >lines
	kwork record -i lines -f -o stepped.kwork
}

# Usage: picks TIME FIRST LAST. --time TIME must select the windows and events FIRST to LAST.
picks() {
	for file in lines stepped.kwork; do
		kwork report -i "$file" --time "$1" --json >out
		check --argjson wanted "[$2, $3]" '[.start_ns / 1e9 - 10, .end_ns / 1e9 - 11] | is($wanted)'
		kwork timehist -i "$file" --time "$1" --json >out
		check -s --argjson wanted "[$2, $3]" '[events.start_ns / 1e9 - 10] | [first, last] | is($wanted)'
	done
}

@test "after the clock is set back, offsets follow elapsed time and times of day follow the clock" {
	stepped -7200
	picks +125,+135 125 134
	picks +80,+100 80 99
	picks -120s,-1m 80 139
	picks 10:02:05,10:02:15 125 134
	picks 2026-01-31T10:02:05Z,2026-01-31T10:02:15Z 125 134
	picks 12:00:10,12:00:20 10 19
	kwork report -i stepped.kwork -I 40 --json >out
	check -s 'map(window) | is([4e10, 4e10, 4e10, 4e10, 4e10])'
}

@test "after the clock is set forward, a span may cross the step" {
	stepped 10800
	picks +125,+135 125 134
	picks -120s,-1m 80 139
	picks 15:02:05,15:02:15 125 134
	picks 12:01:20,15:01:40 80 99
}

@test "a negative offset counts from the end of the file" {
	stepped 0
	picks -10s, 190 199
	picks ,-190 0 9
	picks +180,-10s 180 189
	picks -1h, 0 199
	kwork report -i lines --time -1ms, --json >out
	check '.start_ns | is(209e9)'
	refused 2 'stops before it starts' kwork report -i lines --time -5s,-10s
	refused 2 'is not START,STOP' kwork report -i lines --time -soon,
	refused 1 'nothing lies within' kwork report -i lines --time ,-1h
	refused 2 'save standard input to a file' kwork report -i - --time -10s, <lines
	refused 2 'save /dev/fd/[0-9]+ to a file' kwork report -i <(cat lines) --time -10s,
}

@test "merged files end where the last does, and each side of a diff has its own end" {
	stepped 0
	kwork record -i lines --time ,+100 -o early.kwork
	kwork record -i lines --time +100, -o late.kwork
	kwork report late.kwork early.kwork --time -110s,-90s --json >out
	check '[.start_ns / 1e9 - 10, .end_ns / 1e9 - 11] | is([90, 109])'
	kwork diff early.kwork late.kwork --time +90, --json >truth
	kwork diff early.kwork late.kwork --time -10s, --json | diff truth -
	kwork diff lines --time +180,+190 --time +190, --json >truth
	kwork diff lines --time -20s,-10s --time -10s, --json | diff truth -
}

@test "a maximum has the time of day that the clock then showed, also in saved output, with a note on the step" {
	stepped -7200
	kwork report -i stepped.kwork -o saved.json
	for file in lines stepped.kwork saved.json; do
		run -0 kwork report -i "$file"
		has_line '^Longest: 5.00 ms, from 10:02:10.000Z, of NET_RX$'
		has_line '^Note: The wall clock was set from 2026-01-31T12:01:30.000Z to'
	done
}

@test "every header gives its window's start, in a form that --time accepts in another time zone" {
	kwork top -i "$GUEST" --time +1.2,+3 --json >truth
	for command in top report latency blame profile timehist; do
		TZ=XYZ-5:30 kwork "$command" -i "$GUEST" --time +1,+3 >printed
		start=$(grep -om1 'From [^ ]*+05:30' printed)
		TZ=XYZ+8 kwork top -i "$GUEST" --time "${start#From }," --json >out
		check --slurpfile truth truth '.start_ns | is($truth[0].start_ns)'
	done
}

@test "--time accepts the printed time of the longest wait or of a trace event in another time zone" {
	TZ=XYZ-9 kwork latency -i "$GUEST" -k sched >printed
	longest=$(sed -n 's/^Longest: .* from \([^,]*\),.*/\1/p' printed)
	TZ=XYZ+11 kwork timehist -i "$GUEST" -k sched --time "$longest," --json >out
	kwork latency -i "$GUEST" -k sched --json >truth
	check -s --slurpfile truth truth '[events.latency_ns] | max | is([$truth[0].tasks[].latency.max_ns] | max)'
	read -r start end _ < <(TZ=XYZ+3:30 kwork timehist -i "$GUEST" -k sched | sed -n 5p)
	[[ $start == *-03:30 ]]
	TZ=XYZ-2 kwork timehist -i "$GUEST" -k sched --time "$end," --json >out
	kwork timehist -i "$GUEST" -k sched --json >truth
	check -s --slurpfile truth truth '.[0] | is($truth[3])'
	kwork report -i "$GUEST" --time '08:56:55 UTC,' >printed
}
