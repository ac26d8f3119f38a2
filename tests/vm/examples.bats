#!/usr/bin/env bats
# The examples that sample the whole system.

source "$BATS_TEST_DIRNAME/../examples.bash"

@test "every example that reads everyone's stacks runs" {
	make_props
	mapfile -t examples < <(all_examples)
	for example in "${examples[@]}"; do
		samples_everyone "$example" || continue
		run_example "$example"
		((++count))
	done
	((count > 8))
}
