# shellcheck shell=bash
# What the tests of Go programs share.

# Each directory has the programs that tests/fixtures/make-go built with one version of Go.
# shellcheck disable=SC2034
mapfile -t go_builds < <(compgen -G "${GO_PROGRAMS:-$FIXTURES/go*}")

# Usage: commonest_chain LEAF. Prints the callers of that function in `out`, in the form of the
# program's own traceback.
commonest_chain() {
	jq -r --arg leaf "$1" '.profile | .frames as $all | [.stacks[] | select($all[.frames[0]].name == $leaf)]
		| max_by(.samples[0]) | $all[.frames[1:][]] | "\(.name | rtrimstr(" (inlined)")) \(.srcline)"' out
}

# Usage: check_go PERCENT. So many of the stacks in `out` must be named, and reach one of Go's roots.
check_go() {
	check --argjson least "$1" 'def ours: any(.names[]; test("^(main|runtime)\\.")) or .leaf.kernel == null;
		(samples(ours) | at_least(50)),
		(100 * samples(ours and (.names[-1] | test("^(runtime\\.(goexit|mstart|mcall|morestack|rt0_go|clone)|_start|gogo)$"))
			and (.names[0] | contains("+0x") | not)) / samples(ours) | at_least($least))'
}
