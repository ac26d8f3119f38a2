#!/usr/bin/env bats
# Libraries and hypervisors that differ from those of the machine that runs the tests.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "the programs load with a libbpf that gives no descriptors of maps meanwhile" {
	LD_PRELOAD=$FIXTURES/liblate-descriptors.so "$ROOT/build/kwork" offcpu --json -o out -- sleep 0.02
	check 'tasks("sleep").asleep_ns | at_least(1e7)'
}
