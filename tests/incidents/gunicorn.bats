#!/usr/bin/env bats
# Incidents in Debian's gunicorn. Each test begins with the healthy twin.

source "$BATS_TEST_DIRNAME/../incidents.bash"

@test "gunicorn: a file lock that is held over a slow backend" {
	start_backend 0.1
	start_store 4
	ask /healthy 2 0.05
	is_healthy -p "$server"
	ask /stock 4 0
	names_cause '(.kind | is("lock")), (.lock | is("file")), (.place.srcline | is("'"$(line_of store.py 'waits for the lock')"'")),
		(.worst.ns | at_least(1e8)), (.chain | length | is(2)),
		(.chain[0] | [.process, .kind, .place.srcline] | is(["gunicorn", "network", "'"$(line_of store.py 'waits for the backend')"'"])),
		(.chain[1] | [.pid, .kind, .place.srcline] | is(['"$backend"', "timer", "'"$(line_of backend.py 'is slow')"'"]))' -p "$server"
}

# bats test_tags=slow
@test "gunicorn: an endpoint that burns CPU" {
	start_store 4
	ask /healthy 4 0.05
	is_healthy -p "$server"
	ask /render_report 4 0
	names_cause '(.kind | is("cpu")), (.place.name | is("render_report"))' -p "$server"
}

# bats test_tags=slow
@test "gunicorn: threads that fight for the GIL" {
	start_store 1 --threads 4
	ask /render_report 1 0
	lacks_cause '.kind == "lock"' -p "$server"
	ask /render_report 4 0
	names_cause '(.lock | is("gil")), (.chain[0] | [.kind, .place.name] | is(["cpu", "render_report"]))' -p "$server"
}

# bats test_tags=slow
@test "gunicorn: a pool with too few connections" {
	start_backend 0.05
	start_store 1 --threads 6
	ask /pooled 1 0
	lacks_cause '.kind == "lock"' -p "$server"
	ask /pooled 6 0
	names_cause '(.kind | is("lock")), (.place.name | is("pooled")), (.chain[0].place.name | is("fetch_stock")),
		(.chain[1].pid | is('"$backend"'))' -p "$server"
}

# bats test_tags=slow
@test "gunicorn: a slow upstream that is called with a timeout" {
	start_backend 0.2
	start_store 2
	ask /healthy 2 0.05
	is_healthy -p "$server"
	ask /proxied 2 0
	names_cause '(.kind | is("network")), (.place.name | is("proxied")), (.culprit.pid | is('"$backend"'))' -p "$server"
}

# bats test_tags=slow
@test "gunicorn: a retry loop" {
	start_store 2
	is_healthy -p "$server"
	ask /retried 2 0
	names_cause '(.kind | is("timer")), (.place.name | is("retried"))' -p "$server"
}

# bats test_tags=slow
@test "gunicorn: an endpoint that runs a slow program" {
	start_store 1
	ask /healthy 1 0.05
	is_healthy -p "$server"
	ask /converted 1 0
	names_cause '.text | test("md5sum") | is(true)' -p "$server"
}
