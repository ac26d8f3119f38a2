#!/usr/bin/env bats
# Python and Java in a profile of the whole system, which finds them only from its samples.
# bats file_tags=runtimes

source "$BATS_TEST_DIRNAME/../runtimes.bash"

@test "a profile of the whole system finds a running Python and a running JVM" {
	background "${pythons[0]}" "$CASES" shares 600
	background "${jdks[0]}/bin/java" -cp "$FIXTURES/java" Cases shares 600
	eventually grep -qs libmanagement "/proc/$!/maps" || eventually grep -qs libmanagement "/proc/$!/maps"
	profile -T 30
	check_runtime '[full_stacks | select(under("spin") and is_whole).own[0].runtime] | unique | is(["java", "python"])'
	run -0 kwork profile -e cpu-clock -F 199 -T 10
	has_line 'cases.py +\[\.\] spin$'
	has_line '\[java\] +\[\.\] Cases\.(spin|mix)$'
}
