#!/usr/bin/env bats
# Incidents in Debian's Redis. Each test begins with the healthy twin.
# bats file_tags=slow

source "$BATS_TEST_DIRNAME/../incidents.bash"

cli() {
	redis-cli -s socket "$@"
}

# The server has CPU 1 to itself, and its clients are on CPU 0.
start_redis() {
	background taskset -c 1 "$ROOT/build/peers/redis-server" --port 0 --unixsocket socket --save '' --enable-debug-command yes >log
	server=$!
	eventually cli ping
}

start_benchmark() {
	background taskset -c 0 redis-benchmark -s socket -t get -c 50 -n 2000000000 -q >/dev/null
	gets_cpu $!
}

@test "Redis: a CPU hog" {
	start_redis
	is_healthy -p "$server"
	start_benchmark
	lacks_cause '.kind == "runqueue"' -p "$server"
	spinner hog 1
	names_cause '(.kind | is("runqueue")), (.culprit.pid | is('$!'))' -p "$server"
}

@test "Redis: many short processes" {
	start_redis
	start_benchmark
	lacks_cause '.kind == "runqueue"' -p "$server"
	background taskset -c 1 sh -c 'while :; do sha256sum /usr/bin/bash; done' >/dev/null
	names_cause '(.kind | is("runqueue")), (.culprit | (.name | is("sha256sum")), (.processes | at_least(20))),
		(.text | test("children of sh:'$!'") | is(true))' -p "$server"
}

@test "Redis: a slow command" {
	start_redis
	cli debug populate 2000000
	background redis-cli -s socket -r -1 -i 0.7 get key:1 >/dev/null
	is_healthy -p "$server"
	background redis-cli -s socket -r -1 -i 0.7 keys 'none*' >/dev/null
	names_cause '(.kind | is("cpu")), (.text | test("keysCommand") | is(true)), (.worst.ns | at_least(4e7))' -p "$server"
}
