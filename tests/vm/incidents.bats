#!/usr/bin/env bats
# The incidents for `kwork why` that need limits on a cgroup. Each test begins with the healthy twin.

source "$BATS_TEST_DIRNAME/../incidents.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	echo +cpu +memory >/sys/fs/cgroup/cgroup.subtree_control
	make_cgroups
}

@test "a CPU quota, for its victim and for the machine" {
	spinner service 1
	echo $! >"${cgroup:?}/cgroup.procs"
	lacks_cause '.kind == "throttled"' --cgroup "$cgroup"
	echo '30000 100000' >"$cgroup/cpu.max"
	names_cause '(.kind | is("throttled")), (.culprit.name | is("/kwork-test-'$$'"))' -p $!
	names_cause '(.kind | is("throttled")), (.victim.name | is("service"))'
}

@test "reclaim at a memory limit" {
	background sh -c "echo 0 >$cgroup/cgroup.procs; while :; do dd if=/dev/zero of=/dev/null bs=40M count=1 2>/dev/null; done"
	eventually grep -qsx $! "$cgroup/cgroup.procs"
	lacks_cause '.kind == "memory"' --cgroup "$cgroup"
	echo 8M >"$cgroup/memory.high"
	names_cause '(.kind | is("memory")), (.text | test("kwork-test-") | is(true))' --cgroup "$cgroup"
	echo 1 >"$cgroup/cgroup.kill"
}

@test "a quota that is set for a while is an episode of a recording" {
	spinner service 1
	echo $! >"$cgroup/cgroup.procs"
	start_kwork record --blame -o incident.kwork
	sleep 6
	echo '30000 100000' >"$cgroup/cpu.max"
	sleep 3
	echo max >"$cgroup/cpu.max"
	sleep 6
	stop_kwork
	why -i incident.kwork
	check --argjson throttled "$(sed -n 's/^throttled_usec //p' "$cgroup/cpu.stat")e3" '.episodes | max_by(.lost_ns)
		| (.episode | is("throttling")), (.victim.name | is("service")), (.lost_ns | near($throttled; 10))'
}
