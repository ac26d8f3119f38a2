#!/usr/bin/env bats
# Names and descendants in a perf.data.

source "$BATS_TEST_DIRNAME/perf.bash"

@test "--tree and -p NAME pick the samples that perf has for those commands" {
	cp "$LOAD" inner
	cp "$LOAD" outer
	cp "$(command -v sh)" middle
	record -e page-faults:u -c 1 -m 1M -o perf.data -- sh -c './outer spin 1; ./middle -c "./inner spin 1; :"; :'
	perf script -i perf.data -F comm | awk '{ count[$1]++ } END { print count["inner"], count["middle"] }' >counts
	read -r inner middle <counts
	kwork profile -i perf.data -p middle --tree --json >out
	check --argjson inner "$inner" --argjson middle "$middle" '(samples(.comm == "inner") | is($inner)), (samples(true) | is($inner + $middle))'
	kwork profile -i perf.data -p inner --json >out
	check --argjson inner "$inner" 'samples(true) | is($inner)'
}
