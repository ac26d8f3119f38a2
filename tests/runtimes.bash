# shellcheck shell=bash
# What the tests of Python and Java share. RUNTIMES names a folder of conda-forge's versions, which
# then take the place of Debian's.

# shellcheck source=helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

export CASES=$ROOT/tests/fixtures/python/cases.py PYTHONDONTWRITEBYTECODE=1
debian_jdk=(/usr/lib/jvm/java-17-openjdk-*)
pythons=(/usr/bin/python3) jdks=("${debian_jdk[0]}")
if [ -n "${RUNTIMES:-}" ]; then
	pythons=("$RUNTIMES"/python@3.{9,10,12,13,14,15}/bin/python)
	jdks=("$RUNTIMES"/openjdk@{21,25}/lib/jvm)
fi
export pythons jdks

profile() {
	kwork profile -e cpu-clock -F "$(host_or_guest 2999 199)" --json -o out "$@"
}

# Usage: check_runtime [JQ-OPTION...] PROGRAM. Like check, with more definitions.
check_runtime() {
	check "${@:1:$#-1}" '
		def full_stacks: .profile.frames as $all | stacks | .all = [$all[.frames[]]]
			| .own = [.all[] | select(.runtime and .object != "[java-stubs]")];
		def full_samples(wanted): total(full_stacks | select(wanted).samples[0]);
		def is_whole: (.names[-1] | startswith("[") | not) and all(.names[]; IN("[unread]", "[unknown]", "[unnamed-jit-code]") | not);
		def under($name): any(.names[]; . == $name or endswith("." + $name));
		'"${!#}"
}

# The samples under sixty(), thirty() and ten() must be within 3 points of those shares.
check_shares() {
	check_runtime --argjson points "$(host_or_guest 3 8)" '
		[("sixty", "thirty", "ten") as $name | samples(under($name))] | add as $all | ($all | at_least(100)),
		([., [60, 30, 10]] | transpose | each(100 * .[0] / $all - .[1] | fabs | within(0; $points)))'
}
