#!/usr/bin/env bats
# Sleeps whose wakeups never reach kwork.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "a sleep whose wakeup was lost has its time and its kind, and is reported" {
	touch hide
	HIDDEN=on_waking_sleep LD_PRELOAD=$FIXTURES/libhidden-hooks.so "$ROOT/build/kwork" offcpu --json -o out -- \
		"$LOAD" sleeps both-ends 4 20 >truth
	check --slurpfile truth truth '.lost as $lost | (total(.sleeps[] | select(.waker == "[unknown]").count) | is($lost.wakeups)),
		([sleeps("sleeper") | select(.kind == "network")] | each(.waker | is("[unknown]")),
			(total(.[].total_ns) | within(0.2 * $truth[0].blocked_ns; $truth[0].blocked_ns)))'
}
