#!/usr/bin/env bats
# Time asleep in Debian's PostgreSQL, against what the server itself says.

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../postgres.bash"

# Usage: backend_of WAIT-EVENT-TYPE. Writes its pid to a file of that name.
backend_of() {
	sql "select pid from pg_stat_activity where wait_event_type = '$1' and backend_type = 'client backend'" | grep . >"$1"
}

@test "a row lock names the backend that holds it" {
	start_kwork offcpu --no-runtimes --json -n postgres
	mkfifo commands
	psql -q <commands 3>&- &
	exec 7>commands
	echo 'begin; update account set balance = 1; \! touch locked' >&7
	eventually [ -e locked ]
	sql 'update account set balance = 2' 3>&- 7>&- &
	blocked=$!
	eventually backend_of Lock
	holder=$(sql "select (pg_blocking_pids($(<Lock)))[1]")
	sleep 0.5
	echo 'commit;' >&7
	exec 7>&-
	wait $blocked
	stop_kwork
	check --argjson waiter "$(<Lock)" --argjson holder "$holder" '.lost as $lost | [.sleeps[] | select(.tid == $waiter)] | max_by(.total_ns)
		| (.total_ns | at_least(5e8)), (.idle | is(false)), (.waker_tid // (select($lost.wakeups > 0) | $holder) | is($holder))'
}

@test "commits beside a neighbour that syncs sleep for the disk" {
	echo 'update account set balance = balance + 1' >commit.sql
	background sh -c "while :; do dd if=/dev/zero of=$PGHOST/neighbour bs=1M count=8 conv=fsync 2>/dev/null; done"
	kwork offcpu --no-runtimes --json -o out -n postgres -- pgbench -n -t 200 -f commit.sql >/dev/null
	check '(.tasks | max_by(.slices).tid) as $backend | [.sleeps[] | select(.tid == $backend and .call == "fdatasync")]
		| (total(.[] | select(.kind == "disk").count) | at_least(190)),
		(total(.[] | select(.kind == "disk").total_ns) / total(.[].total_ns) | at_least(0.8)), each(.idle | is(false))'
}
