#!/usr/bin/env bats
# Incidents in HTTP services in Java and Go. Each test begins with the healthy twin.
# bats file_tags=slow

source "$BATS_TEST_DIRNAME/../incidents.bash"

start_healthy() {
	start_server "$@"
	ask / 4 0.1
	eventually has_lines 100 answers
	is_healthy -p "$server"
}

start_java() {
	start_healthy /usr/lib/jvm/java-17-openjdk-*/bin/java -XX:-UsePerfData -cp "$ROOT/build/services" Service
}

@test "Java: a hot function" {
	start_java
	ask /hot 2 0
	names_cause '(.kind | is("cpu")), (.place.name | is("Service.hashAll"))' -p "$server"
}

@test "Java: a contended monitor" {
	start_java
	ask /monitor 4 0
	names_cause '(.kind | is("lock")), (.place.name | is("Service.updateLedger")),
		(.chain[0] | [.kind, .place.name] | is(["cpu", "Service.hashAll"]))' -p "$server"
}

@test "Java: a ReentrantLock that is held over a sleep" {
	start_java
	ask /lock 4 0
	names_cause '(.kind | is("lock")), (.place.name | is("Service.updateStock")), (.chain[0].kind | is("timer"))' -p "$server"
}

@test "Go: a hot function" {
	start_healthy "$ROOT/build/services/go"
	ask /hot 2 0
	names_cause '(.kind | is("cpu")), (.place.name | is("main.hashAll"))' -p "$server"
}

@test "Go: a mutex that is held while computing" {
	start_healthy "$ROOT/build/services/go"
	ask /busy-lock 8 0
	names_cause '(.kind | is("lock")), (.place.name | is("main.updateLedger"))' -p "$server"
}

# Few of its unlocks wake a thread, so they give the place, and no size.
@test "Go: a mutex that is held over a sleep is named as not seen" {
	start_healthy "$ROOT/build/services/go"
	check 'none(.not_seen[] | select(test("mutex")))'
	ask /slow-lock 8 0
	why -p "$server" -T 20
	check '[.not_seen[] | select(test("mutex in main.updateLedger"))] | length | is(1)'
}
