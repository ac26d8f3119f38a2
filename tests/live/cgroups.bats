#!/usr/bin/env bats
# Cgroups that come and go, tasks that move between them, and the names that --cgroup takes.

source "$BATS_TEST_DIRNAME/../helpers.bash"

teardown() {
	stop_started
	[ -z "${cgroup:-}" ] || eventually remove_all
	no_races
}

remove_all() {
	local top
	for top in "$cgroup" "$cgroup"-*; do
		[ ! -d "$top" ] || rmdir "$top"/*/*/ "$top"/*/ "$top" 2>/dev/null || [ ! -d "$top" ] || return
	done
}

# Usage: work_in CGROUP NAME. Runs two tasks of that name there, which compete for one CPU.
work_in() {
	mkdir -p "$1"
	taskset -c 1 sh -c "echo 0 >$1/cgroup.procs; $LOAD named $2 50 & $LOAD named $2 50; wait"
}

# Usage: holds_only NAME... Ends the recording, which must have exactly these `in-*` tasks.
holds_only() {
	local names
	names=$(jq -nc '$ARGS.positional | sort' --args "$@")
	stop_kwork
	for command in top blame profile; do
		kwork "$command" -i run.kwork --json >out
		check --argjson names "$names" '[.tasks[]?, .victims[]?, .profile.stacks[]? | .comm | select(startswith("in-"))] | unique | is($names)'
	done
}

start_recording() {
	start_kwork record --blame --profile -F 499 -o run.kwork "$@"
}

# bats test_tags=full,sanitized
@test "--cgroup follows a path that is removed and re-created along with its parent" {
	make_cgroups
	start_recording --cgroup "$cgroup/inner"
	work_in "$cgroup/inner" in-first
	eventually rmdir "$cgroup/inner" "$cgroup"
	work_in "$cgroup/inner/below" in-second
	work_in "$cgroup/other/inner" in-other
	holds_only in-first in-second
}

# bats test_tags=full
@test "a short name matches every unit of that name, live and in a file, including units created later" {
	make_cgroups
	unit=web-$$.service
	mkdir -p "$cgroup-a.slice/$unit" "$cgroup-b.slice/$unit"
	work_in_each() {
		work_in "$cgroup-a.slice/$unit" in-a
		work_in "$cgroup-b.slice/$unit" in-b
		work_in "$cgroup-late.slice/c.slice/$unit" in-late
		work_in "$cgroup/$unit" in-no-slice
		work_in "$cgroup-a.slice/$unit.d" in-longer
	}
	start_recording --cgroup "$unit"
	work_in_each
	holds_only in-a in-b in-late
	start_kwork record -o all.kwork
	work_in_each
	stop_kwork
	kwork top -i all.kwork --cgroup "$unit" --json >out
	check '[.tasks[].comm | select(startswith("in-"))] | unique | is(["in-a", "in-b", "in-late"])'
}

@test "a container that restarts is still found by the start of its id" {
	make_cgroups
	id=$(printf '%x' $$ | sha256sum | cut -c1-64)
	scope=$cgroup-a.slice/docker-$id.scope
	mkdir -p "$scope"
	start_recording --cgroup "${id:0:12}"
	rmdir "$scope"
	work_in "$scope" in-again
	holds_only in-again
}

@test "a container's root cgroup, given through /proc/PID/root, is not taken for the machine's" {
	make_cgroups
	root=${cgroup%/*}
	# shellcheck disable=SC2016
	background sh -c 'echo 0 >"$0/cgroup.procs" && exec unshare --mount --cgroup sh -c "umount $1 && mount -t cgroup2 own $1 && exec sleep 600"' \
		"$cgroup" "$root"
	eventually grep -qx sleep "/proc/$!/comm"
	refused 1 "no such cgroup.*under $root" kwork top -T 10ms --cgroup "/proc/$!/root$root"
}

# bats test_tags=guest
@test "a task that joins a cgroup, renames itself and exits at once has its row there" {
	make_cgroups
	kwork top --cgroup "$cgroup" --json -o out -- "$LOAD" joiners "$cgroup/inner/" 50
	check '.lost.switch_events as $lost | [tasks("joined")] | length | within(50 - $lost; 50)'
}

# bats test_tags=sanitized,slow
@test "cgroups keep their names while more of them come and go than the table holds" {
	make_cgroups
	background sleep 600
	sleeper=$!
	echo "$sleeper" >"$cgroup/cgroup.procs"
	start_kwork top --max-tasks 4096 --by cgroup --cgroup "$cgroup" --json
	kill -STOP "$sleeper"
	for round in {1..8}; do
		"$LOAD" joiners "$cgroup/inner/$round-" 200
		sleep 0.2 # sets the rate that kwork must keep up with
	done
	kill -CONT "$sleeper"
	stop_kwork
	# A task that runs once has no row if the switch that ends it is lost.
	check --arg path "/kwork-test-$$" '.lost as $lost | ($lost.cgroup_table | is(0)),
		([.tasks[].cgroup] | unique | (length | within(1601 - $lost.switch_events; 1601)), (.[0] | is($path)))'
}

@test "cgroup names that do not fit in the table are counted as a loss" {
	make_cgroups
	start_kwork top --max-tasks 4096 --by cgroup --json
	kill -STOP "$measuring"
	"$LOAD" joiners "$cgroup/inner/" 1200
	kill -CONT "$measuring"
	stop_kwork
	# A few of the tasks may find no slot, and are then counted under task_table instead.
	check '(.lost | (.cgroup_table + .task_table | at_least(1200 - 1024)), (.cgroup_table | at_least(100))),
		(total(.tasks[] | select(.cgroup == "[unknown]" and .comm != "[overflow]").slices) | at_least(1))'
}

# bats test_tags=slow
@test "a short name that matches too many cgroups is refused at the start, and is a loss if that happens later" {
	make_cgroups
	unit=kwork-many-$$.service
	mkdir -p "$cgroup-many.slice"/{1..4096}.slice/"$unit"
	start_kwork blame --cgroup "$unit" --json
	mkdir -p "$cgroup-many.slice/last.slice/$unit"
	stop_kwork
	check '.lost.cgroup_table | is(1)'
	refused 1 'matches over 4,096 cgroups' kwork blame --cgroup "$unit" -T 0.1
}
