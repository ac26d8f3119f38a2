#!/usr/bin/env bats
# kwork beside Debian's Docker, podman and containerd, and inside a container.

source "$BATS_TEST_DIRNAME/../containers.bash"

setup_file() {
	prepare_containers
	start_containerd
	start_docker
	start_podman
}

# Usage: [WITHOUT=OPTION] contained_kwork ARGUMENT... Runs the static kwork with the docs' line.
contained_kwork() {
	local line
	line=$(sed -n '/^docker run /,/busybox/p' "$ROOT/docs/install.md")
	line=${line/"${WITHOUT:-}"/}
	line=${line/docker run/docker run --network none}
	(cd "$ROOT" && eval "${line%/kwork *}" /kwork '"$@"')
}

# Starts a process of another user, outside any container. Its pid is in $!.
host_process() {
	make_cgroups
	background setpriv --reuid 1234 --regid 1234 --clear-groups "$FIXTURES/spinner" 600000
	eventually grep -qsx spinner "/proc/$!/comm"
	echo $! >"$cgroup/inner/cgroup.procs"
}

@test "in a Docker container, top names a process of the host and finds its cgroup" {
	host_process
	contained_kwork top -T 1 --cgroup "/kwork-test-$$" --json >out
	check --argjson pid $! '[.tasks[] | [.comm, .pid]] | is([["spinner", $pid]])'
}

@test "in a Docker container, profile unwinds and names the frames of a process of the host" {
	host_process
	contained_kwork profile -g -T 2 -F 99 -p $! --json >out
	check 'share(.leaf.name == "hot_loop" and .names[-1] == "_start") | at_least(50)'
}

@test "in a Docker container, kwork says which of the docs' options is missing" {
	make_cgroups
	WITHOUT='--cap-add SYS_ADMIN' refused 1 'give the container' contained_kwork top -T 1
	WITHOUT='--cgroupns host' refused 1 'cgroup' contained_kwork top -T 1 --cgroup "/kwork-test-$$"
	WITHOUT='--pid host' refused 1 'PID namespace' contained_kwork top -T 1 -p $$
	host_process
	WITHOUT='--cap-add SYS_PTRACE' run -0 contained_kwork profile -T 1 -F 99
	has_line CAP_SYS_PTRACE
}

@test "top shows a container of each runtime under its cgroup, also after a restart" {
	for runtime in docker podman ctr; do
		run_container $runtime web sh -c 'echo -n server >/proc/self/comm; while sleep 0.2; do :; done'
		restart_container $runtime web
		pid=$(container_pid $runtime web)
		path=$(cut -d: -f3 "/proc/$pid/cgroup")
		eventually grep -qx server "/proc/$pid/comm"
		kwork top --by cgroup,comm --json -- bash -c 'gets_cpu "$0"' "$pid" >out
		check --arg path "$path" '[tasks("server").cgroup] | is([$path])'
		remove_container $runtime web
	done
}

SERVER=(sh -c 'echo -n server >/proc/self/comm; while sleep 0.2; do :; done')

# Usage: server_works RUNTIME NAME. Prints the pid of the container's first process, once that has run.
server_works() {
	local pid
	pid=$(container_pid "$@")
	eventually grep -qx server "/proc/$pid/comm"
	gets_cpu "$pid"
	echo "$pid"
}

@test "--container follows a container of each runtime through a restart and a replacement" {
	for runtime in docker podman ctr; do
		run_container $runtime other "${SERVER[@]}"
		run_container $runtime shop "${SERVER[@]}"
		start_kwork offcpu --container shop --json
		server_works $runtime shop >pids
		restart_container $runtime shop
		server_works $runtime shop >>pids
		remove_container $runtime shop
		run_container $runtime shop "${SERVER[@]}"
		server_works $runtime shop >>pids
		server_works $runtime other
		remove_container $runtime shop
		remove_container $runtime other
		stop_kwork
		check --slurpfile pids pids '([.tasks[].container] | unique | is(["shop"])),
			([tasks("server").pid] | ($pids - . | is([]))), ([sleeps("server").pid] | ($pids - . | is([])))'
	done
}

@test "containers that are removed before the report have their names, also for a kwork in a container" {
	start_kwork top --by container
	docker run --rm --network none --name brief-docker busybox sleep 0.5 3>&-
	podman run --rm --network none --name brief-podman busybox sleep 0.5 3>&-
	stop_kwork
	grep -E 'task +brief-docker$' out
	grep -E 'task +brief-podman$' out
	OPTIONS='--annotation io.kubernetes.cri.container-name=app --annotation io.kubernetes.cri.sandbox-name=web-1 --annotation io.kubernetes.cri.sandbox-namespace=shop' \
		run_container ctr of-pod "${SERVER[@]}"
	run_container docker beside "${SERVER[@]}"
	contained_kwork top -T 3 -n server --by container --json >out
	check '[.tasks[] | [.namespace, .pod, .container]] | sort | is([[null, null, "beside"], ["shop", "web-1", "app"]])'
	remove_container ctr of-pod
	remove_container docker beside
}
