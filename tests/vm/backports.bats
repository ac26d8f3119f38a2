#!/usr/bin/env bats
# A kernel that says 5.14, as RHEL 9's does, is judged by its features.

source "$BATS_TEST_DIRNAME/../helpers.bash"

as_on_rhel() {
	LD_PRELOAD=$FIXTURES/librhel.so "$KWORK" "$@"
}

@test "every command attaches to a kernel that says 5.14" {
	as_on_rhel check --json >out
	check -s '.[] | select(.topic == "kernel").text | startswith("Linux 5.14.0-") | is(true)'
	check -s 'none(.[] | select(.verdict == "failed"))'
}

@test "a kernel that says 5.14 has its stacks unwound by tables only if it has the BPF of 6.4" {
	as_on_rhel profile -e page-faults -c 1 --json -o out -- "$FIXTURES/frames" chain 20 2>err
	calls='stacks | select(.leaf.name == "touch") | [.names[] | select(. == "recurse")] | length'
	if [[ $(uname -r) == 6.1.* ]]; then
		grep 'can freeze this kernel' err
		check "$calls | within(0; 19)"
	else
		run -1 grep 'can freeze this kernel' err
		check "$calls | is(20)"
	fi
}
