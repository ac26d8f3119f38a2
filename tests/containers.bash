# shellcheck shell=bash
# Runs containers under Docker, podman and containerd, in the guest that has them. Each has a busybox
# root and no network, and can run $LOAD.

# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

IMAGE_ROOT=/var/lib/busybox
LOAD_MOUNTS=(/lib /lib64 /usr/lib "$LOAD")
export PATH=$PATH:/usr/sbin

# Call this first in setup_file.
prepare_containers() {
	[ -n "${KWORK_GUEST:-}" ] || { echo 'container daemons are for guests only' && return 1; }
	mkdir -p /run /var/tmp /dev/shm $IMAGE_ROOT/bin
	mount -t tmpfs run /run
	mount -t tmpfs shm /dev/shm
	echo 'root:x:0:0::/:/bin/sh' >/etc/passwd
	echo 'root:x:0:' >/etc/group
	touch /etc/hosts /etc/resolv.conf
	cp /bin/busybox $IMAGE_ROOT/bin
	chroot $IMAGE_ROOT /bin/busybox --install -s /bin
	tar -c -f $IMAGE_ROOT.tar -C $IMAGE_ROOT .
}

# Usage: start_daemon PROGRAM ARGUMENT... It runs until the guest ends, and logs to /run/PROGRAM.log.
start_daemon() {
	(
		# bats waits for all that hold its descriptors.
		for ((fd = 3; fd < 10; fd++)); do exec {fd}>&-; done
		exec setsid "$@" </dev/null &>"/run/$1.log"
	) &
	disown
}

start_containerd() {
	printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >/run/containerd.toml
	start_daemon containerd --config /run/containerd.toml
	eventually test -S /run/containerd/containerd.sock
}

# As on Debian, Docker uses the system's containerd, so start that first.
start_docker() {
	start_daemon dockerd --containerd /run/containerd/containerd.sock --storage-driver vfs \
		--bridge none --iptables=false
	eventually grep -qs 'API listen on' /run/dockerd.log
	docker import $IMAGE_ROOT.tar busybox
}

# podman has no daemon.
start_podman() {
	printf '[storage]\ndriver = "vfs"\nrunroot = "/run/containers/storage"\ngraphroot = "/var/lib/containers/storage"\n' \
		>/etc/containers/storage.conf
	printf '[engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n' >/etc/containers/containers.conf
	podman import -q $IMAGE_ROOT.tar busybox
}

# Usage: [OPTIONS=WORDS] run_container docker|podman|ctr NAME COMMAND...
# Returns once the command has started. OPTIONS go to the runtime's `run`.
run_container() {
	local path options
	read -ra options <<<"--env PATH=/bin ${OPTIONS:-}"
	for path in "${LOAD_MOUNTS[@]}"; do
		[ ! -e "$path" ] || options+=(--mount "type=bind,src=$path,dst=$path$([ "$1" != ctr ] || echo ,options=rbind)")
	done
	if [ "$1" = ctr ]; then
		ctr run --detach --null-io "${options[@]}" --rootfs $IMAGE_ROOT "${@:2}"
	else
		"$1" run --detach --network none "${options[@]}" --name "$2" busybox "${@:3}"
	fi >/dev/null 3>&-
}

# Usage: restart_container RUNTIME NAME. Its id stays, and its cgroup is made anew.
restart_container() {
	if [ "$1" = ctr ]; then
		ctr task delete --force "$2" && ctr task start --detach --null-io "$2"
	else
		"$1" restart --time 0 "$2"
	fi >/dev/null 3>&-
}

# Usage: remove_container RUNTIME NAME
remove_container() {
	case $1 in
	ctr) ctr task delete --force "$2" && ctr container delete "$2" ;;
	docker) docker rm --force "$2" ;;
	podman) podman rm --force --time 0 "$2" ;;
	esac >/dev/null
}

# Usage: container_pid RUNTIME NAME. Prints the pid of its first process, as the host sees it.
container_pid() {
	if [ "$1" = ctr ]; then
		ctr task list | awk -v name="$2" '$1 == name { print $2 }'
	else
		"$1" inspect --format '{{.State.Pid}}' "$2"
	fi
}
