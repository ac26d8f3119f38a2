#!/usr/bin/env bats
# Reading files, with no privilege. The oracle is jq on the decompressed lines.

source "$BATS_TEST_DIRNAME/../helpers.bash"

KWORK=$ROOT/build/sanitized/kwork
GUEST=$ROOT/tests/recordings/1.kwork
export TZ=UTC

# Usage: edited JQ-PROGRAM. Prints the lines of the recording, changed.
edited() {
	zcat "$GUEST" | jq -c "$1"
}

# Prints what each command makes of a file.
everything() {
	local command
	for command in top "latency -k all" blame "profile -g" "timehist -k all"; do
		# shellcheck disable=SC2086
		kwork $command -i "$1"
	done
}

@test "the recording of each released format opens in full" {
	for file in "$ROOT"/tests/recordings/*.kwork; do
		zcat "$file" >truth
		for command in top "latency -k all" blame profile "timehist -k all"; do
			# shellcheck disable=SC2086
			kwork $command -i "$file" --json
		done >out
		check -s --slurpfile truth truth '. as [$top, $latency, $blame, $profile] | ($truth | map(select(.type == "window"))) as $windows
			| def same(value): value as $ours | $ours | at_least(1) | is(total($windows[] | value));
			($top | same(window), same(total(.cpus[].task_ns)), same(total(.tasks[].runtime_ns)),
				same(total(.work[].runtime.hist[]?[2])), (runs("NET_RX") | is(1000)), (runs("flush_to_ldisc") | is(100)),
				([.work[].runtime.max_ns] | max | is([$windows[].work[].runtime.max_ns] | max)), (total(.lost[]) | is(0))),
			($latency | same(total(.work[].latency.total_ns)), same(total(.tasks[].latency.count))),
			($blame | same(delay(true)), adds_up), ($profile | same(samples(through("second_part")))),
			([events | del(.state, .queuer, .queuer_class, .cgroup, .blame[]?.cgroup)]
				| is([$truth | events | del(.queuer, .queuer_class, .cgroup) | del(.blame[]? | select(.class == "task").cgroup)]))'
	done
}

@test "a recording that was decompressed or reformatted gives the same result" {
	everything "$GUEST" >wanted
	zcat "$GUEST" >plain
	sed 's/$/\r\n\r/' plain >windows
	{ printf '\xef\xbb\xbf\n' && head -c -1 plain; } >marked
	jq -cS '.later = { key: [1.5e3, -2, null] }, { schema: 1, type: "later" }' plain | gzip >sorted
	for file in plain windows marked sorted; do
		everything "$file" | cmp wanted -
	done
	kwork top -i - <windows | cmp - <(kwork top -i "$GUEST")
}

@test "saved --json output opens, also when it was grouped, filtered or cut" {
	for command in top "report --by queue" "latency -k sched --by process" "blame --by comm" "profile -s cpu" "timehist -k all"; do
		# shellcheck disable=SC2086
		kwork $command -i "$GUEST" --json >saved
		# shellcheck disable=SC2086
		kwork $command -i saved | diff - <(kwork $command -i "$GUEST")
	done
	kwork report -i "$GUEST" -I 1 -n 'NET*' -o saved.json
	kwork report -i saved.json | diff - <(kwork report -i "$GUEST" -n 'NET*')
	kwork top -i "$GUEST" -E 2 --by comm -o cut.json
	run -0 kwork top -i cut.json
	has_line '^Lost: [0-9]+ rows did not go into the file'
	refused 1 'saved with another --by' kwork top -i cut.json -p 1
	refused 1 'saved with another --by' kwork top -i cut.json --by process
	kwork report -i "$GUEST" --by class -o classes.json
	refused 1 'saved with another --by' kwork report -i classes.json -n NET_RX
	refused 1 'saved with another --by' kwork diff classes.json "$GUEST"
}

@test "saved trace events show in every class, also when the summary line is missing" {
	kwork timehist -i "$GUEST" -k all --json >saved
	kwork timehist -i saved --json | cmp - saved
	head -n 5 saved | kwork timehist -i - --json >out
	check -s 'summary.events | is(5)'
}

@test "a chosen task is not folded among many others" {
	edited 'select(.type == "window") | .tasks = [range(2000) as $n
		| { tid: (1000 + $n), pid: (1000 + $n), comm: "cc", start_ns: 1, exited: true, runtime_ns: (1 + $n) }]' >many
	kwork top -i many --max-tasks 64 -p 1002 --json >out
	check '.tasks | map([.tid, .runtime_ns]) | is([[1002, 12]])'
}

@test "an input that lacks the data leaves an existing output as it was" {
	echo precious | tee kept.csv >kept.kwork
	refused 1 'nothing lies within' kwork record -i "$GUEST" --time +1h, -f -o kept.kwork
	refused 1 'no such CPU' kwork report -i "$GUEST" -C 7 -o kept.csv
	[ "$(cat kept.csv kept.kwork)" = $'precious\nprecious' ]
}

@test "filters and groupings work on a recording" {
	kwork report -i "$GUEST" --by name,queuer --json >out
	check 'total(work("flush_to_ldisc") | select(.queuer == "load").runtime.count) | is(100)'
	kwork top -i "$GUEST" -k sched --cgroup /sys/fs/cgroup/kwork-test-184/ --json >out
	check '.tasks | each(.cgroup | is("/kwork-test-184/inner"))'
	kwork top -i "$GUEST" --by cpu --json >out
	check '[.tasks[].runtime_ns] - [.cpus[].task_ns] | is([])'
	kwork profile -i "$GUEST" -k sched -C 1 -s cpu,context --json >out
	check '[stacks] | each([.cpu, .context] | is([1, "task"]))'
	kwork timehist -i "$GUEST" -k sched --min 10ms -C 0 --json >out
	check -s '[events] | each((.latency_ns | at_least(1e7)), (.cpu | is(0)))'
	run -0 kwork top -i "$GUEST" -C 1
	has_line 'with -C tasks are one row'
	has_line ' \[all tasks\]$'
}

@test "--time takes perf's seconds, offsets and the wall clock" {
	edited 'select(.type == "window")' | sed -n 2,3p >truth
	for time in 26.1,28.2 +1,+3 1s,3s 08:56:55,08:56:57 09:56:55+01:00,08:56:57Z '2026-12-26 08:56:55,2026-12-26T09:56:57+01:00'; do
		kwork report -i "$GUEST" --time "$time" --json >out
		check --slurpfile truth truth '[.start_ns, .end_ns] | is([$truth[0].start_ns, $truth[1].end_ns])'
	done
	TZ=XYZ-3 kwork report -i "$GUEST" --time 11:56:55, -I 1 --json >out
	check -s 'length | is(3)'
	kwork timehist -i "$GUEST" -k all --time 26.2,26.4 --json >out
	check -s '([events.end_ns] | each(within(26.2e9; 26.4e9))), (summary | window | is(2e8))'
	kwork report -i "$GUEST" --time +0.7,+1.45 --json >out
	check --slurpfile truth truth '[.start_ns, .end_ns] | is([$truth[0].start_ns, $truth[0].end_ns])'
	refused 1 'nothing lies within --time.* 25.140 to 28.609' kwork top -i "$GUEST" --time 1,2
	refused 2 'stops before it starts' kwork top -i "$GUEST" --time +2,+1
	refused 2 'is not START,STOP' kwork top -i "$GUEST" --time noon,
	refused 2 'add -i FILE' kwork top --time 1,2
}

@test "several files merge, and --by host keeps machines apart" {
	kwork record -i "$GUEST" --time ,+2 -o early.kwork
	kwork record -i "$GUEST" --time +2, -o late.kwork
	kwork top -i late.kwork -i early.kwork --json | cmp - <(kwork top -i "$GUEST" --json)
	edited 'if .host then .host = "other" else . end' >other
	kwork report -i "$GUEST" -i other --json >out
	check '(runs("NET_RX") | is(2000)), (.cpus | length | is(4)), (window | near(3.47e9; 1))'
	kwork top -i "$GUEST" -i other --by host,name --json >out
	check '[work("NET_RX") | .host, .runtime.count] | is(["guest", 1000, "other", 1000])'
	run -0 kwork top -i "$GUEST" -i other -n init -E 0 -p 1-300 -n load
	has_line 'on 4 CPUs of 2 hosts'
	has_line ' other +task +load$'
	run -0 kwork blame -i "$GUEST" -i other --by host,comm
	has_line '^load on other waited'
	run -0 kwork profile -i "$GUEST" -i other -s host
	has_line '50.00% +other$'
	run -0 kwork report -i "$GUEST" -i "$GUEST"
	has_line '^Lost: 4 windows overlapped'
	kwork report -i early.kwork -n NET_RX -o filtered.json
	run -0 kwork report -i filtered.json -i late.kwork
	has_line '^Lost: 2 windows lacked some'
}

@test "time between merged files is not part of the window" {
	kwork record -i "$GUEST" --time ,+1 -o first.kwork
	kwork record -i "$GUEST" --time +2,+3 -o third.kwork
	kwork top -i first.kwork -i third.kwork --json >out
	check '.length_ns as $length | ($length | near(2e9; 1)),
		(.cpus | each(.task_ns + .softirq_ns + .irq_ns + .idle_ns | is($length)))'
}

@test "a file that lacks the requested data gets a hint on how to record it" {
	kwork report -i "$GUEST" -o work.kwork
	run -0 kwork top -i work.kwork
	has_line 'class sched was not recorded'
	run -0 kwork timehist -i "$GUEST" -g
	has_line 'have no call chains'
	refused 1 'work.kwork has no blame.*--blame' kwork blame -i work.kwork
	refused 1 'has no profile.*--profile' kwork profile -i work.kwork
	refused 1 'has no latencies' kwork latency -i work.kwork
	refused 1 'has no trace events' kwork timehist -i work.kwork
	refused 1 'has no queuers' kwork report -i work.kwork --by queuer
	refused 1 'has no CPU for each task' kwork latency -i "$GUEST" -k sched -C 0
	refused 1 'has no source lines' kwork profile -i "$GUEST" -s srcline
	refused 1 'for that --min' kwork blame -i "$GUEST" --min 1s
	refused 2 'no command to run' kwork top -i "$GUEST" -- true
	refused 1 'also being read' kwork report -i work.kwork -f -o work.kwork
}

@test "an empty, foreign or newer file gets a message that names the cause" {
	: >empty
	refused 1 'empty is empty' kwork top -i empty
	gzip <empty >packed
	refused 1 'packed is empty' kwork top -i packed
	refused 1 'absent cannot be opened: No such file' kwork top -i absent
	refused 1 'is a directory, and not one' kwork top -i .
	for file in "$KWORK" /dev/zero <(echo '{"a": 1}') <(seq 9 | gzip); do
		refused 1 'is not a kwork recording' kwork top -i "$file"
	done
	refused 1 'is a perf.data that is cut off' kwork top -i <(printf 'PERFILE2\0\0')
	refused 1 'gzip inside gzip' kwork top -i <(gzip <"$GUEST")
	refused 1 'jq -c' kwork top -i <(zcat "$GUEST" | jq .)
	refused 1 'format version 2.*newer kwork' kwork top -i <(edited '.schema = 2')
}

@test "damage in the middle is named, and what came before it can be read" {
	cp "$GUEST" damaged
	printf 'XXXX' | dd of=damaged bs=1 seek=$(($(stat -c %s damaged) * 3 / 4)) conv=notrunc status=none
	refused 1 "damaged near byte [0-9]+ .*--time ,(2026[^']*)'" kwork top -i damaged
	kwork top -i damaged --time ",${BASH_REMATCH[1]}" --json >out
	check 'runs("NET_RX") | is(1000)'
	refused 1 'damaged at line 5, column' kwork top -i <(zcat "$GUEST" | sed '5s/:/;/4')
}

@test "a long recording gives the same result from its rollups, and is not read outside --time" {
	edited 'select(.type == "window") | del(.profile) | .work |= .[:3] | .tasks |= .[:3] | .victims = [] | .blame = []' |
		jq -sc 'range(200) as $s | .[$s % 4] | .time = (1e9 + $s | todate) | .time_rest_ns = 0
			| .start_ns = 1e9 * ($s + 1) | .end_ns = .start_ns + 1e9' >plain
	kwork record -i plain -o long.kwork
	for time in ',' +30,+190 +60,+120 +130,+131; do
		kwork top -i long.kwork --time $time --json | cmp - <(kwork top -i plain --time $time --json)
	done
	printf 'XXXX' | dd of=long.kwork bs=1 seek=3000 conv=notrunc status=none
	refused 1 'damaged near byte' kwork top -i long.kwork
	kwork top -i long.kwork --time +61, --json | cmp - <(kwork top -i plain --time +61, --json)
}

@test "with many short-lived tasks, rollups cover fewer windows and give the same result" {
	edited 'select(.type == "window") | del(.profile) | .work = [] | .victims = [] | .blame = []' |
		jq -sc 'range(30) as $s | .[0] | .time = (1e9 + $s | todate) | .start_ns = 1e9 * ($s + 1) | .end_ns = .start_ns + 1e9
			| .tasks = [range(1000) | (1000 * $s + . + 1) as $id
				| { tid: $id, pid: $id, comm: "brief", start_ns: $id, runtime_ns: $id, cpu_ns: $id, slices: 1 }]' >plain
	kwork record -i plain -o long.kwork
	zcat long.kwork | grep '"type":"rollup"' >out
	check -s 'map(.sum.tasks | length) | is([13000, 13000])'
	kwork top -i long.kwork --json | cmp - <(kwork top -i plain --json)
}

@test "a line or nesting past the limit is refused" {
	refused 1 'over the limit of 128 MiB' "$ROOT/build/kwork" top -i <(echo -n '{"' && yes | tr -d '\n')
	refused 1 'nests more than 32' kwork top -i <(echo -n '{"schema":1,"a":' && yes '[' | head -n 100000 | tr -d '\n')
}

@test "hostile names in a file are escaped in every format" {
	edited '(.. | strings | select(. == "load")) = "=\u001b[2J<b>\\xff"' >hostile
	for command in top "timehist -k all" blame "diff --time ,+2 --time +2,"; do
		for format in table csv json; do
			# shellcheck disable=SC2086
			run -0 kwork $command -i hostile --format "$format"
			[[ $output != *$'\033'* && $output != *,=* && $output == *'x1b[2J<b>'*xff* ]]
		done
	done
}

@test "timehist --format perf has perf's columns" {
	echo '{"schema":1,"type":"event","class":"softirq","name":"NET_RX","id":3,"cpu":1,"time":"2026-01-31T12:00:00Z",
		"start_ns":91576060290000,"end_ns":91576061525000,"self_ns":5,"latency_ns":7000}
		{"schema":1,"type":"summary","host":"a","time":"2026-01-31T12:00:00Z","start_ns":1,"end_ns":2,
		"measured":{"events":["softirq"]}}' | jq -c . >saved
	run -0 --separate-stderr kwork timehist -i saved --format perf
	[ "${lines[0]}" = ' Runtime start      Runtime end        Cpu     Kwork name                      Runtime     Delaytime ' ]
	[ "${lines[3]}" = '      91576.060290       91576.061525  [0001]  (s)NET_RX:3                          1.235       0.007 ' ]
}
