# shellcheck shell=bash
# What the tests of JIT code share. The steps are those of tests/fixtures/jit.c, which prints its pid.

remove_map() {
	rm -f "/tmp/perf-$(head -n 1 pid).map"
}

# Usage: ran_as COMMAND=FUNCTION... The JIT code that ran under each command has only that name in `out`.
ran_as() {
	local pair
	for pair in "$@"; do
		check --arg comm "${pair%=*}" --arg name "${pair#*=}" '[stacks | select(.comm == $comm and (.leaf.object // "" | test("^(/tmp/perf-|\\[JIT)")))]
			| (total(.[].samples[0]) | at_least(5)), each(.names[:2] | is([$name, "run"]))'
	done
}
