#!/usr/bin/env bats
# What a sleeper's descriptor is, where that cannot be taken from its last sleep.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Usage: tells_ends_apart WAY ROUNDS MS. The load calls read at the server's end, and recv at the client's.
tells_ends_apart() {
	kwork offcpu --json -o out -- "$LOAD" sleeps "$@" >truth
	check '[sleeps("sleeper") | select(.kind == "network")]
		| each(.call as $call | .resource | is(if $call == "read" then "server_socket" else null end))'
}

@test "a server's socket is told from a client's, when one peer ends the sleeps on both" {
	tells_ends_apart both-ends 16 0
}

@test "a server's socket is told from a client's that had its number before" {
	tells_ends_apart one-number 4 10
}
