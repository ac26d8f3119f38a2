#!/usr/bin/env bats
# For a guest with four CPUs, of which the test takes one in the middle offline.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "with a gap in the online CPUs, each has its own counts and samples" {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	kwork record --profile --blame -F 200 -- sh -c "taskset -c 3 $LOAD udp 2000; taskset -c 2 $LOAD named second 500; echo 1 >/proc/sys/vm/stat_refresh"
	kwork report -i out.kwork --json >out
	check '([.cpus[].cpu] | is([0, 2, 3])), ([work("NET_RX") | [.cpu, .runtime.count]] | is([[3, 2000]])),
		([work("refresh_vm_stats").cpu] | sort | is([0, 2, 3]))'
	kwork profile -i out.kwork -s cpu --json >out
	check '[stacks | select(.comm == "second")] | each(.cpu | is(2))'
	refused 2 'no CPU 1 is online; choose from 0,2-3' kwork top -C 0-2
}
