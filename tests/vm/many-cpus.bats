#!/usr/bin/env bats
# For a guest with 255 possible CPUs, of which two are online.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "top shows the online CPUs, and takes under 48 MiB of kernel memory" {
	[ "$(cat /sys/devices/system/cpu/possible)" = 0-254 ]
	start_kwork top --json
	bytes=$(cat /proc/"$measuring"/fdinfo/* | awk '/^memlock:/ { sum += $2 } END { print sum }')
	echo "# kernel memory at 255 possible CPUs: $bytes bytes" >&3
	stop_kwork
	[ "$bytes" -gt 0 ]
	[ "$bytes" -lt $((48 << 20)) ]
	check '[.cpus[].cpu] | is([0, 1])'
}
