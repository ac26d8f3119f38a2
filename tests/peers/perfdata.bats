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

@test "a file of --off-cpu has perf's samples of the other event, and says that offcpu-time is left out" {
	record --off-cpu -e cpu-clock -o data -- sh -c "sleep 0.05; $LOAD spin 100; sleep 0.05"
	perf script -i data -F event -G >events
	kwork profile -i data --json >out
	check --argjson on "$(grep -c cpu-clock events)" --argjson off "$(grep -c offcpu-time events)" '
		(.profile.events | is(["cpu-clock"])), (samples(true) | is($on)), (window | within(1e8; 6e10)),
		(.lost.off_cpu | at_least(1) | is($off)), (.lost.bad_records | is(0))'
}
