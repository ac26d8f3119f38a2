#!/usr/bin/env bats
# `kwork top -i` beside perf 6.12's, which is the first to have one.

PERF=$BATS_TEST_DIRNAME/../../build/peers/perf
source "$BATS_TEST_DIRNAME/../perfdata/perf.bash"

@test "top has perf's columns, and its runtime for each task that lives inside the file" {
	perf kwork -k sched,irq,softirq record -q --no-bpf-event -o data -- \
		taskset -c 1 sh -c "$LOAD udp 10; $LOAD spinners 3 50" >children
	perf kwork top -i data >theirs
	kwork top -i data --format perf >ours
	diff <(grep -A1 RUNTIME theirs) <(grep -A1 RUNTIME ours)
	for tid in $(jq .tid children); do
		read -r _ _ wanted _ < <(grep "^ *$tid " theirs)
		grep -E "^ *$tid +[0-9.]+ +$wanted ms  load" ours
	done
}

@test "a CPU that is never idle keeps the time before the first switch and after the last" {
	spinner steady 1 nice -n -20
	perf kwork -k sched,softirq record -q --no-bpf-event -C 1 -o data -- taskset -c 0 sleep 0.2
	kwork top -i data --json >out
	check '([.cpus[].cpu] | is([1])), (window as $all | total(.tasks[].runtime_ns) + .cpus[0].softirq_ns | is($all))'
}
