#!/usr/bin/env bats
# Incidents in Debian's PostgreSQL. Each test begins with the healthy twin.
# bats file_tags=slow

source "$BATS_TEST_DIRNAME/../incidents.bash"
source "$BATS_TEST_DIRNAME/../postgres.bash"

has_clients() {
	[ "$(sql "select count(*) from pg_stat_activity where application_name = 'pgbench'")" = "$1" ]
}

# Usage: bench CLIENTS SQL [OPTION...]. Replaces the clients, and sets `postmaster`.
bench() {
	[ -z "${clients:-}" ] || stop "$clients"
	eventually has_clients 0
	tr ';' '\n' <<<"$2" | sed 's/^[^\\].*/&;/' >script.sql
	background pgbench -n -c "$1" -T 600 -f script.sql "${@:3}" &>bench.log
	clients=$!
	postmaster=$(head -n 1 "$PGHOST/data/postmaster.pid")
	eventually has_clients "$1"
}

@test "PostgreSQL: a row lock" {
	sql 'insert into account select id, 0 from generate_series(10, 13) id'
	bench 4 'begin;update account set balance = 1 where id = 10 + :client_id;\sleep 100 ms;commit'
	lacks_cause 'any(.stacks[].frames[]; .name == "LockAcquireExtended")' -p "$postmaster"
	bench 4 'begin;update account set balance = 1 where id = 1;\sleep 100 ms;commit'
	names_cause '(.kind | is("lock")), (.culprit.process | is("postgres")), (any(.stacks[].frames[]; .name == "LockAcquireExtended") | is(true))' -p "$postmaster"
}

@test "PostgreSQL: a row lock that is held throughout" {
	bench 1 'begin;update account set balance = 1 where id = 1;\sleep 600 s;commit'
	is_healthy -p "$postmaster"
	background psql -qc 'update account set balance = 2 where id = 1' &>waiter.log
	eventually sh -c "psql -qAt -c 'select wait_event_type from pg_stat_activity' | grep -qx Lock"
	names_cause '(.kind | is("lock")), (.lost_ns | at_least(1.5e9))' -p "$postmaster"
}

@test "PostgreSQL: commits that a neighbour slows with its syncs" {
	bench 1 'update account set balance = balance + 1 where id = 1' -R 50
	lacks_cause '.culprit.name == "dd"' -p "$postmaster"
	background sh -c "while :; do dd if=/dev/zero of=$PGHOST/neighbour bs=1M count=64 conv=fsync,notrunc 2>/dev/null; done"
	bench 1 'update account set balance = balance + 1 where id = 1'
	names_cause '(.kind | is("disk")), (.call | is("fdatasync")), (.culprit.name | is("dd"))' -p "$postmaster"
}
