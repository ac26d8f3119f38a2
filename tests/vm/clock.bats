#!/usr/bin/env bats
# Steps of the wall clock, which only a guest may have.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=full
@test "events before and after a step of the wall clock, in one window, each get the right time of day" {
	export TZ=UTC
	now=$(date +%s)
	date -s '2026-03-01 12:00:00' >/dev/null
	start_kwork record -I 1h --min 20ms -k softirq -o stepped.kwork
	"$LOAD" udp-filtered 1 30000
	date -s '2026-03-01 10:00:00' >/dev/null
	"$LOAD" udp-filtered 1 300000
	stop_kwork
	date -s "@$((now + 10))" >/dev/null
	kwork timehist -i stepped.kwork -n NET_RX --json >out
	check -s '[events.time[11:15]] | is(["12:0", "10:0"])'
	run -0 kwork report -i stepped.kwork -n NET_RX --time 10:00,10:00:00.2
	has_line '^Longest: .*, from 10:0'
}
