#!/usr/bin/env bats
# An incident for `kwork why` among Docker's containers. It begins with the healthy twin.

source "$BATS_TEST_DIRNAME/../incidents.bash"
source "$BATS_TEST_DIRNAME/../containers.bash"

setup_file() {
	prepare_containers
	start_containerd
	start_docker
}

@test "two containers on one CPU are named, for the victim and for the machine" {
	OPTIONS='--cpuset-cpus 1' run_container docker shop "$LOAD" named server 3600000
	lacks_cause '.culprit.container == "batch"' --container shop
	OPTIONS='--cpuset-cpus 1 --cpu-shares 8192' run_container docker batch "$LOAD" named worker 3600000
	names_cause '(.kind | is("runqueue")), (.culprit.container | is("batch")), (.text | test("in container batch") | is(true))' --container shop
	names_cause '[.kind, .victim.container, .culprit.container] | is(["runqueue", "shop", "batch"])'
	remove_container docker batch
	remove_container docker shop
}
