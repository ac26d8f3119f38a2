#!/usr/bin/env bats
# Go programs in a perf.data.

source "$BATS_TEST_DIRNAME/perf.bash"
source "$BATS_TEST_DIRNAME/../go.bash"

@test "a stack dump of Go gives the frames of Go's own traceback" {
	for build in "${go_builds[@]}"; do
		record -e cpu-clock -F 999 --call-graph dwarf -o data -- "$build/stripped" leaf 100 >wanted
		has_lines 7 wanted
		kwork profile -i data --inline -s srcline --json >out
		commonest_chain main.leaf | diff wanted -
	done
}

@test "a chain of frame pointers gets back the caller of a Go function that has no frame" {
	for build in "${go_builds[@]}"; do
		record -e cpu-clock -F 999 -g -o data -- "$build/stripped" leaf 100
		kwork profile -i data --json >out
		check '[stacks | select(.names[0] == "main.leaf").names[1:]]
			| each(is(["main.(*runner).middle", "main.repeat", "main.main", "runtime.main", "runtime.goexit"]))'
	done
}
