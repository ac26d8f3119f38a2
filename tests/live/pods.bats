#!/usr/bin/env bats
# Kubernetes' names, from the files that the kubelet and containerd make. kwork sees the test's
# own /run and /var/log.
# bats file_tags=sanitized

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../screen.bash"

POD_UID=0c1d2e3f-4a5b-4c6d-8e7f-a0b1c2d3e4f5
TASKS=run/containerd/io.containerd.runtime.v2.task/k8s.io

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_cgroups
	pod=$cgroup/inner/kubepods-burstable-pod${POD_UID//-/_}.slice
	mkdir -p "$pod" $TASKS log/containers "log/pods/shop_web-7d9f_$POD_UID"
	cat >on-node <<-END
		#!/bin/sh
		exec unshare --mount sh -c 'mount --bind $PWD/run /run && mount --bind $PWD/log /var/log && exec "\$0" "\$@"' $KWORK "\$@"
	END
	chmod +x on-node
	KWORK=$PWD/on-node
}

remove_cgroups() {
	eventually find "$cgroup" -depth -type d -delete
}

id_of() {
	sha256sum <<<"$1" | cut -c1-64
}

# Usage: annotate SEED CONTAINER POD NAMESPACE. Writes containerd's files of a container.
annotate() {
	local bundle
	bundle=$TASKS/$(id_of "$1")
	mkdir "$bundle"
	mkfifo "$bundle/log"
	jq -n '{ process: { env: ["PASSWORD=hunter2"] }, annotations: { "io.kubernetes.cri.container-name": $ARGS.positional[0],
		"io.kubernetes.cri.sandbox-name": $ARGS.positional[1], "io.kubernetes.cri.sandbox-namespace": $ARGS.positional[2] } }' \
		--args "${@:2}" >"$bundle/config.json"
}

# Usage: link_log SEED CONTAINER. What the kubelet does for a container of any runtime.
link_log() {
	ln -s /nowhere "log/containers/web-7d9f_shop_$2-$(id_of "$1").log"
}

scope_of() {
	echo "${POD:-$pod}/cri-containerd-$(id_of "$1").scope"
}

# Usage: [POD=CGROUP] work_in SEED NAME
work_in() {
	mkdir -p "$(scope_of "$1")"
	sh -c "echo 0 >$(scope_of "$1")/cgroup.procs; exec $LOAD named $2 30"
}

@test "tables, JSON and recordings name containers and pods, and keep nothing else of their files" {
	annotate a app web-7d9f shop
	link_log b side-car
	mkfifo "$TASKS/fifo" && mkdir "$TASKS/$(id_of c)" && mv "$TASKS/fifo" "$TASKS/$(id_of c)/config.json"
	start_kwork record --profile --cgroup "$cgroup" -o run.kwork
	work_in a in-a
	work_in b in-b
	work_in c in-c
	stop_kwork
	run -1 zgrep hunter2 run.kwork
	rm -r run/* log/*
	kwork top -i run.kwork --json >out
	check '[.tasks[] | select(.comm | startswith("in-")) | [.comm, .namespace, .pod, .container]] | sort
		| is([["in-a", "shop", "web-7d9f", "app"], ["in-b", "shop", "web-7d9f", "side-car"], ["in-c", "shop", "web-7d9f", null]])'
	kwork top -i run.kwork --by container -n in-c --json >out
	check --arg id "$(id_of c)" '[.tasks[].container] | is([$id[:12]])'
	run -0 kwork top -i run.kwork
	has_line 'shop +web-7d9f +side-car +in-b$'
	kwork top -i run.kwork --by pod -k sched --fields namespace,pod --format csv | diff - <(printf 'namespace,pod\nshop,web-7d9f\n')
	kwork top -i run.kwork --by unit --container 'side-*' --json >out
	check --arg id "$(id_of b)" '[.tasks[].unit] | is(["cri-containerd-\($id[:12]).scope"])'
	run -0 kwork profile -i run.kwork -s container
	has_line '% +shop/web-7d9f/side-car$'
}

# bats test_tags=threaded
@test "--container follows a restart under a new id, from its first instant, and leaves out its neighbours" {
	annotate first app web-7d9f shop
	mkdir "$(scope_of first)"
	start_kwork record --profile --off-cpu --no-runtimes --container app --pod 'shop/web-*' -o run.kwork
	work_in first in-first
	eventually rmdir "$(scope_of first)"
	annotate second app web-7d9f shop
	work_in second in-second
	annotate other side-car web-7d9f shop
	work_in other in-side-car
	annotate namesake app web-7d9f blog
	POD=$cgroup/inner work_in namesake in-blog
	stop_kwork
	for command in top profile offcpu; do
		kwork $command -i run.kwork --json >out
		check '[.tasks[]?, .profile.stacks[]? | .comm | select(startswith("in-"))] | unique | is(["in-first", "in-second"])'
	done
	[ "$(grep -c 'is called' err)" = 0 ]
}

@test "a new neighbour's command line is not read, and a container within another has the outer name" {
	annotate outer node web-7d9f shop
	annotate other other web-7d9f blog
	mkdir "$(scope_of outer)"
	spinner victim 0
	echo $! >"$(scope_of outer)/cgroup.procs"
	start_kwork blame --container shop/web-7d9f/node --cmdlines --json
	taskset -pc 0 $BASHPID
	work_in other neighbour
	POD=$(scope_of outer) work_in inner nested
	stop_kwork
	check '([.blame[] | select(.comm == "neighbour").cmdline] | unique | is([null])),
		([.victims[] | select(.comm == "nested").container] | is(["node"])),
		(.victims[] | select(.comm == "victim").cmdline | endswith("named victim 600000") | is(true))'
}

@test "a name that the kubelet gives late still covers the container's first moments" {
	start_kwork top --by container --cgroup "$cgroup" --json
	work_in late in-late
	link_log late app
	stop_kwork
	check '[.tasks[].container] | is(["app"])'
}

@test "a table of tasks has their containers unasked, and a name that nothing has gets the nearest" {
	annotate a app web-7d9f shop
	mkdir "$(scope_of a)"
	run -0 --separate-stderr kwork top -n in-a -- sh -c "echo 0 >$(scope_of a)/cgroup.procs; exec $LOAD named in-a 30"
	has_line 'shop +web-7d9f +app +in-a$'
	run -0 --separate-stderr kwork top --pod shop/web -T 0.05
	[[ $stderr == *"No pod is called 'shop/web' yet; the nearest is shop/web-7d9f."* ]]
}

@test "the screen and the metrics show the names" {
	annotate a app web-7d9f shop
	mkdir "$(scope_of a)"
	spinner in-a 0
	echo $! >"$(scope_of a)/cgroup.procs"
	open_screen top --pod web-7d9f
	shows 'in-a in shop/web-7d9f/app$'
	press g g g g
	shows 'by container' '[0-9] .* shop/web-7d9f/app$'
	start_kwork serve --listen 127.0.0.1:0
	gets_cpu "${started[0]}"
	curl -s --noproxy '*' "$(grep -oE '127.0.0.1:[0-9]+' err)/metrics" >scraped
	grep -E '^kwork_cgroup_info\{cgroup="/kwork-test-.*scope",container="app",pod="web-7d9f",namespace="shop"\} 1$' scraped
	"$ROOT/build/peers/promtool" check metrics <scraped
}
