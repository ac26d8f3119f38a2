#!/usr/bin/env bats
# Python beside py-spy, and a JDK whose layout kwork does not know.

RUNTIMES=$BATS_TEST_DIRNAME/../../build/peers/conda
source "$BATS_TEST_DIRNAME/../runtimes.bash"

# This py-spy does not know 3.15, and gives names without their classes.
@test "a stopped process has the frames and lines of py-spy dump" {
	for python in /usr/bin/python3 "${pythons[@]::5}"; do
		rm -f ready
		background "$python" "$CASES" parked 600 >ready
		eventually has_lines 1 ready
		kill -STOP $!
		"$RUNTIMES/py-spy/bin/py-spy" dump --json --nonblocking --pid $! >truth
		kwork profile --off-cpu -T 0.1 --json -o out -p $!
		check_runtime --slurpfile truth truth '[full_stacks | [.own[] | [(.name | split(".")[-1]), .object, (.srcline | split(":")[-1] | tonumber)]]]
			| unique | (length | is(4)), is([$truth[0][] | [.frames[] | [.name, .filename, .line]]] | unique)'
	done
}

@test "JDK 11 gives native frames and one note that names it" {
	echo 'class Old { public static void main(String[] words) { for (long end = System.nanoTime() + 1000000000L; System.nanoTime() < end;); } }' >Old.java
	profile -- "$RUNTIMES/openjdk@11/bin/java" -XX:+PerfDisableSharedMem Old.java 2>err
	[ "$(grep -c '^HotSpot 11\..* shows only native frames' err)" = 1 ]
	check 'none(.profile.frames[] | select(.runtime)), (samples(through("[unnamed-jit-code]")) | at_least(100))'
}
