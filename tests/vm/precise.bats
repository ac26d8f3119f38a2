#!/usr/bin/env bats
# Precise events. The kernel walks the stack of whatever they interrupt, so they run only in a guest.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats file_tags=full

# Faults in user mode on 64 paths, and in the kernel on 256 pages.
FAULTS=(sh -c "$LOAD fault-paths 6 0 >/dev/null; dd if=/dev/zero of=/dev/null bs=1M count=1")

# bats test_tags=guest
@test "a precise event has the same stacks as a plain one, by tables and by frame pointers" {
	for unwind in tables fp; do
		kwork profile -e faults,faults:upp,faults:P -c 1 --unwind $unwind --json -o out -- "${FAULTS[@]}"
		check '(.profile.events | is(["faults", "faults:upp", "faults:P"])),
			([stacks | select(.names[0] == "touch")] | (length | is(64)), each(.samples | is([1, 1, 1]))),
			(samples(.leaf.kind == "kernel") | at_least(200)),
			([stacks | select(.leaf.kind == "kernel").samples] | each(.[0] as $plain | is([$plain, 0, $plain])))'
	done
}

@test "a precise event has the same leaves as a plain one" {
	run -0 kwork profile -e '{faults,faults:p}' -c 1 -n -s symbol --field-separator , -- "${FAULTS[@]}"
	has_line ',64,64,\[\.\] touch$'
	has_line ',(2[0-9]{2}),\1,\[k\] [a-z_]+'
}

@test "a precise event with no counter is refused" {
	[ "$(uname -m)" = x86_64 ] || skip 'the emulated arm64 has counters'
	refused 1 'no counter that can sample cycles:pp; use -e cpu-clock' kwork profile -e cycles:pp -- true
}
