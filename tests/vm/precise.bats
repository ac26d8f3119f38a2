#!/usr/bin/env bats
# Precise events. The kernel walks the stack of whatever they interrupt, so they run only in a guest.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats file_tags=full

# It faults in the kernel, on each of 256 pages.
READER=(dd if=/dev/zero of=/dev/null bs=1M count=1)

@test "a precise event has the same stacks as a plain one, by tables and by frame pointers" {
	for unwind in tables fp; do
		profile=(kwork profile -e 'faults,faults:upp,faults:P' -c 1 --unwind "$unwind" --json -o out)
		"${profile[@]}" -- "$LOAD" fault-paths 6 0 >/dev/null
		check '(.profile.events | is(["faults", "faults:upp", "faults:P"])),
			([stacks | select(.names[0] == "touch").samples] | (total(.[][0]) | is(64)), each(unique | length | is(1)))'
		"${profile[@]}" -- "${READER[@]}"
		check '[stacks | select(.leaf.kernel).samples]
			| (total(.[][0]) | at_least(200)), each(.[0] as $plain | is([$plain, 0, $plain]))'
	done
}

@test "a precise event has the same leaves as a plain one" {
	profile=(kwork profile -e '{faults,faults:p}' -c 1 -n -s symbol --field-separator ';')
	run -0 "${profile[@]}" -- "$LOAD" fault-paths 6 0
	has_line ';64;64;\[\.\] touch$'
	run -0 "${profile[@]}" -- "${READER[@]}"
	has_line ';(2[0-9]{2});\1;\[k\] [a-z_]+'
}

@test "a precise event with no counter is refused" {
	[ "$(uname -m)" = x86_64 ] || skip 'the emulated arm64 has counters'
	refused 1 'no counter that can sample cycles:pp; use -e cpu-clock' kwork profile -e cycles:pp -- true
}
