#!/usr/bin/env bats
# The examples that sample the whole system.

source "$BATS_TEST_DIRNAME/../examples.bash"

@test "every example that samples the whole system runs" {
	make_props
	examples_for guest
	((${#examples[@]} > 8))
	for example in "${examples[@]}"; do
		run_example "$example"
	done
}
