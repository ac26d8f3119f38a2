#!/usr/bin/env bats
# Profiles of loads with known answers. Only the tests' own processes are sampled here.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=timing
@test "three callers that use 60%, 30% and 10% of the time get those shares" {
	kwork profile -e cpu-clock --json -o out -- "$LOAD" shares 2000
	check '(samples(true) | at_least(5000)), (samples(through("spin")) as $all
		| [samples(through("sixty")), samples(through("thirty")), samples(through("ten"))] | map(100 * . / $all)
		| (.[0] | within(57; 63)), (.[1] | within(27; 33)), (.[2] | within(7; 13)))'
}

# bats test_tags=sanitized,slow
@test "with -g fractal,20 the third caller is [...] at 10%" {
	for children in --children --no-children; do
		run -0 kwork profile -g fractal,20 $children --percent-limit 20 -- "$LOAD" shares 1500
		has_line '\|--(5[7-9]|6[0-2])\.[0-9]{2}%--sixty$'
		has_line '^ {16}--([7-9]|1[0-2])\.[0-9]{2}%--\[\.\.\.\]$'
	done
	[[ $output != *--ten* ]]
}

# bats test_tags=sanitized
@test "a plain -g has the three callers in order, and --comms leaves out another command" {
	run -0 kwork profile -g --header --comms load -K -- sh -c "$LOAD named bystander 50; $LOAD shares 300"
	has_line "^# os release : $(uname -r)$"
	[ "$(grep -oE -- '- (sixty|thirty|ten)$' <<<"$output" | xargs)" = '- sixty - thirty - ten' ]
	[[ $output != *bystander* && $output != *'[k]'* ]]
}

@test "the header names the default event" {
	run -0 kwork profile -- "$LOAD" spin 100
	if kwork profile -e cycles -- true; then event=cycles; else event=cpu-clock; fi
	has_line "^# Samples: .* of event '$event'$"
}

# bats test_tags=timing
@test "in an event group, each event's periods match the workload's own counter" {
	for rate in '-c 1' '-F 4000'; do
		before=$(steal_ticks 1)
		kwork profile -e '{cpu-clock,page-faults}' "${rate% *}" "${rate#* }" --json -o out -- \
			taskset -c 1 "$LOAD" fault-paths "$(host_or_guest 14 13)" 0 >truth
		# cpu-clock keeps running while the hypervisor has the CPU, and a thread's CPU clock does not.
		check --slurpfile truth truth --argjson over "$(host_or_guest 1.1 1.5)" --argjson stolen "$(stolen_ns_since "$before" 1)" '
			(.profile.events | is(["cpu-clock", "page-faults"])),
			(total(stacks.periods[0]) | within(0.9 * $truth[0].cpu_ns; $over * $truth[0].cpu_ns + $stolen)),
			(total(stacks.periods[1]) | near($truth[0].faults; 5))'
	done
}

@test "-c and a period= term each set their event's period" {
	kwork profile -e 'faults,minor-faults/period=1/' -c 64 --json -o out -- \
		/usr/bin/time -f '%c + %w' -o switches taskset -c 1 "$LOAD" fault-paths 12 0 >/dev/null
	# The event counts the faults of the whole CPU, so each switch to another task can move one sample.
	check --argjson switches $(($(<switches))) '[stacks | select(.names[0] == "touch")]
		| (total(.[].samples[0]) | within(63 - $switches; 65 + $switches)), each(.periods[0] - 64 * .samples[0] | is(0)),
		(total(.[].samples[1]) | is(4096))'
}

@test "ten times more stacks than the table holds lose nothing if it is drained in time" {
	kwork profile -e page-faults -c 1 --max-stacks 800 --json -o out -- "$LOAD" fault-paths 13 200 >/dev/null
	check '(.lost.stack_table | is(0)), ([stacks | select(.names[0] == "touch")] | length | is(8192))'
}

# bats test_tags=sanitized
@test "stacks that do not fit are counted in an [overflow] row, and the note names --max-stacks" {
	# A stopped kwork cannot drain the table.
	background "$KWORK" profile -e page-faults -c 1 --max-stacks 4 --json -o out -- \
		sh -c "kill -STOP \$PPID; exec $LOAD fault-paths 12 0" >truth
	eventually test -s truth
	kill -CONT $!
	wait $!
	check --slurpfile truth truth '.lost.stack_table as $lost | ($lost | at_least(4000)),
		(samples(.names == ["[overflow]"]) | is($lost)), (samples(true) - $truth[0].faults | within(-80; 10))'
	run -0 kwork profile -e page-faults -c 1 --max-stacks 4 -g -- \
		sh -c "kill -STOP \$PPID; $LOAD fault-paths 12 0; kill -CONT \$PPID"
	has_line '%  \[overflow\]'
	has_line '^#.*--max-stacks'
}

# bats test_tags=timing
@test "3,000 runs of /bin/true show their real CPU time, and their names" {
	before=$(steal_ticks)
	kwork profile -e cpu-clock -F 999 --json -o out -- \
		"$LOAD" runs "$(host_or_guest 3000 300)" /bin/true >used
	# The samples include steal time, and the CPU time in `used` does not.
	check --argjson used "$(cat used)" --argjson slack "$(host_or_guest 0.15 0.25)" --argjson stolen "$(stolen_ns_since "$before")" '
		([stacks | select(.names[-1] != "[overflow]")] | group_by(.pid) | sort_by(.[0].start_ns)[1:]
			| total(.[][].periods[0]) | within($used * (1 - $slack); $used * (1 + $slack) + $stolen)),
		(.lost.mappings | is(0)), (share(.leaf.name == "[unknown]") | within(0; 1))'
}

# bats test_tags=timing
@test "a spinner's context is task" {
	kwork profile -s context --json -o out -- "$LOAD" shares 1000
	check --argjson least "$(host_or_guest 99 90)" 'share(.context == "task") | at_least($least)'
}

# bats test_tags=timing,slow
@test "a UDP sender's NET_RX share agrees with kwork top" {
	start_kwork top --json
	# At 4,000 Hz, the samples can fall into step with so short a loop.
	kwork profile -e cpu-clock -F 997 -s context --json -o sampled -- \
		taskset -c 1 "$LOAD" udp "$(host_or_guest 900000 60000)"
	stop_kwork
	check --slurpfile sampled sampled --argjson points "$(host_or_guest 4 10)" '
		total(work("NET_RX").cpu_ns) as $softirq
		| 100 * $softirq / ($softirq + total(tasks("load").runtime_ns)) - ($sampled[0] | share(.context == "softirq:NET_RX"))
		| within(-$points; $points)'
}

# bats test_tags=sanitized
@test "-k softirq --name NET_RX has only that softirq" {
	kwork profile -k softirq --name net_rx --json -o out -- "$LOAD" udp "$(host_or_guest 100000 5000)"
	check '([stacks] | each(.context | is("softirq:NET_RX"))), (share(through("net_rx_action")) | at_least(60))'
	run -0 --separate-stderr kwork profile --name NETRX -- "$LOAD" udp 20000
	[[ $stderr == *"No name matches 'NETRX'"*"nearest: NET_RX"* ]]
}

# bats test_tags=slow
@test "the softirq hooks are attached only if contexts are asked for" {
	count_links() { grep -l '^tp_name:.*softirq_entry' /proc/"$measuring"/fdinfo/* | wc -l; }
	start_kwork profile -- sleep 60
	[ "$(count_links)" = 0 ]
	stop_kwork || true
	start_kwork profile -s context -- sleep 60
	[ "$(count_links)" = 1 ]
}

@test "a command's descendants are sampled, including orphans, and nothing else is" {
	background "$LOAD" named bystander 600000
	# The substitution ends when the orphan closes its pipe.
	kwork profile --json -o out -- sh -c ": \$($LOAD named orphan 200 &); $LOAD named child 200; true"
	check '[stacks.comm] | unique | (. - ["sh", "exe", "load"] | is(["child", "orphan"]))'
}

@test "-p, -t, --cgroup and -C pick their tasks" {
	make_cgroups
	spinner first 0
	first=$!
	spinner second 1
	second=$!
	echo "$second" >"$cgroup/inner/cgroup.procs"
	only() {
		kwork profile -T 0.3 --json "${@:2}" >out
		check --arg comm "$1" '([stacks.comm] | unique | is([$comm])), (samples(through("burn")) | at_least(1))'
	}
	only first -p "$first"
	only second -t "$second"
	only second -p "$first,$second" -C 1
	only second --cgroup "$cgroup" -p "$first,$second" -s cgroup
	check --arg path "/kwork-test-$$/inner" '[stacks.cgroup] | unique | is([$path])'
}

# Eight bursts of 2 ms on the task's CPU clock are 64 samples. Frame pointers need no tables, so even the
# first stack is whole. An emulator drops up to three timer interrupts in four.
@test "a short task on an idle CPU is sampled in full" {
	kwork profile -e cpu-clock --unwind fp --json -o out -- taskset -c 1 "$LOAD" bursts 8 150000 2000
	check --argjson least "$(host_or_guest 58 8)" \
		'(.lost.throttled | is(0)), (samples(through("load_bursts")) | at_least($least))'
}

@test "inside a PID namespace, a command is followed and named" {
	unshare --pid --fork --mount-proc "$KWORK" profile --json -o out -- "$LOAD" shares 200
	check '([stacks.pid] | unique | (length | is(1)), (.[0] | within(2; 99))), (share(through("sixty")) | at_least(30))'
}

# bats test_tags=sanitized,slow
@test "a profile's intervals add up, and SIGUSR1 rewrites the HTML file" {
	kwork profile -e page-faults -c 1 -I 100ms --json -o out -- "$LOAD" fault-paths 12 100 >/dev/null
	check -s '(length | at_least(3)), (map(samples(.names[0] == "touch")) | add | is(4096))'
	start_kwork profile -o page.html -- "$LOAD" spin 60000
	kill -USR1 "$measuring"
	eventually grep -qs '^start();' page.html
	stop_kwork || true
	[ "$(grep -c DOCTYPE page.html)" = 1 ]
}

# bats test_tags=sanitized
@test "a hostile task name is escaped in every format" {
	for format in table csv json folded html; do
		kwork profile -g --format "$format" -- "$LOAD" named $'=;</b>\033[2J\n\xff' 50 >out
		run -1 env LC_ALL=C grep $'[\033\xff]' out
		grep -E '\\+x1b\[2J\\+x0a\\+xff' out
	done
}

@test "the command gets the limit on open files that kwork was given" {
	run -0 bash -c "ulimit -Sn 100; $KWORK profile -o /dev/null -- sh -c 'ulimit -Sn'"
	has_line '^100$'
}

# bats test_tags=full,sanitized
@test "one fault on each of 4,096 paths is 4,096 stacks of one sample, and the total is getrusage's" {
	kwork profile -e page-faults -c 1 --json -o out -- "$LOAD" fault-paths 12 0 >truth
	# The kernel's count includes the faults before the exec, and not those after it is read.
	check --slurpfile truth truth '(.lost | add | is(0)), (samples(true) - $truth[0].faults | within(-80; 10)),
		([stacks | select(.names[0] == "touch")] | each(.samples + .periods | is([1, 1])) as $ones
			| map(.names) | (length | is(4096)), (unique | length | is(4096)))'
}
