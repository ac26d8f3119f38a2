#!/usr/bin/env bats
# The tests' own `check`, which must not pass on nothing.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "check fails on a wrong value, and on any selector that matches nothing" {
	echo '{"work": [{"name": "a", "cpu": 0}], "tasks": []}' >out
	check 'work("a") | (.cpu | is(0)), (.name | is("a"))'
	check 'none(any_work("b")), none(.tasks[])'
	run -1 check 'work("a").cpu | is(1)'
	run -1 check 'work("b").cpu | is(0)'
	run -1 check 'total(tasks("b").runtime_ns) | within(0; 5)'
	run -1 check '(.work | length | is(1)), (work("a") | select(.cpu == 1).name | is("a"))'
	run -1 check '.work | each(select(.cpu == 1))'
	run -1 check '.tasks[]'
	run -1 check 'none(any_work("a"))'
}

@test "check fails if any line of several does" {
	printf '{"a": 1}\n{"a": 2}\n' >out
	run -1 check '.a | is(2)'
}
