#!/usr/bin/env bats
# The files of `perf record --off-cpu`, which Debian's own perf cannot write. OFF_CPU_PERF names
# another perf than 6.12; from 6.16 its samples have the second layout.

PERF=${OFF_CPU_PERF:-$BATS_TEST_DIRNAME/../../build/peers/perf}
source "$BATS_TEST_DIRNAME/../perfdata/perf.bash"

@test "off-CPU samples have perf's sums and the workload's times, under the names of threads that have exited" {
	record --off-cpu -e cpu-clock -o perf.data -- "$FIXTURES/naps" mutex 5 >truth
	perf script -i perf.data -F event,period -G | awk '/offcpu-time/ { sum += $1 } END { print sum }' >sum
	kwork profile --off-cpu -g -i perf.data --json >out
	check --slurpfile truth truth --slurpfile sum sum '(weight(true) | is($sum[0])),
		(weight(.comm == "naps") | near($truth[0].take_here; 10)), (weight(.comm == "holder" and .tid != .pid) | near(2.5e8; 10))'
	kwork profile -i perf.data --json >out
	check '(.profile.events | is(["cpu-clock"])), (.lost.off_cpu | at_least(2))'
	kwork profile --wall -i perf.data --json >out
	check --slurpfile sum sum '(.profile.events | is(["wall-time"])), (weight(.state == "asleep") | is($sum[0]))'
	refused 1 'summed over the whole file' kwork profile --off-cpu -i perf.data -I 1
}
