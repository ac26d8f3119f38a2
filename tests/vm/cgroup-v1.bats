#!/usr/bin/env bats
# For a guest that has never mounted cgroup v2.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "a machine with only cgroup v1 is told so wherever cgroups are asked for" {
	run -0 kwork top --by cgroup -T 0.1
	has_line '^Note: .*only cgroup v1'
	kwork record -T 0.1
	run -0 kwork latency -i out.kwork --by cgroup
	has_line '^Note: .*only cgroup v1'
	run -0 kwork top -i out.kwork
	[[ $output != *cgroup* ]]
	start_kwork serve
	grep 'only cgroup v1' err
}
