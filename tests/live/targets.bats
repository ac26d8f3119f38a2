#!/usr/bin/env bats
# Tasks that are picked by name, by descent or by user.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# A user and names that nothing else on the machine has.
OTHER_UID=$((3000000 + $$))

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	server=srv-$$
	for name in "$server" "$server-2" old-child new-child grandchild stranger; do
		cp "$LOAD" "$name"
	done
}

# Usage: picked NAME... In each section of run.kwork, exactly these of the test's programs have data.
picked() {
	local command names
	names=$(jq -nc '$ARGS.positional | sort' --args "$@")
	for command in top profile offcpu; do
		kwork "$command" -i run.kwork --json "${options[@]}" >out
		check --argjson names "$names" '[.tasks[]?, .profile.stacks[]? | .comm | select(test("^srv-|child|stranger"))] | unique | is($names)'
	done
}

options=()

start_recording() {
	start_kwork record --off-cpu --profile --no-runtimes -o run.kwork -f "$@"
}

# A shell with a busy child, which at `go' forks a child and, through a shell that only waits, a grandchild.
start_family() {
	mkfifo go finished
	background sh -c './old-child spin 600000 & old=$!; read -r _ <go; ./new-child spin 30
		sh -c "./grandchild spin 30; :"; echo >finished; read -r _ <go; kill $old'
	parent=$!
	eventually grep -qs . "/proc/$parent/task/$parent/children"
	read -r old _ <"/proc/$parent/task/$parent/children" || true
	started+=("$old")
	eventually grep -qx old-child "/proc/$old/comm"
}

let_family_work() {
	local before
	echo >go
	read -r _ <finished
	./stranger spin 30
	read -r before _ <"/proc/$old/schedstat"
	eventually has_run_since "$old" $((before + 50000000))
	stop_kwork
}

# bats test_tags=sanitized,full
@test "-p takes a name, and includes the processes of that name that start later" {
	spinner "$server: old" 0
	start_recording -p "$server" --no-inherit
	gets_cpu "${started[0]}"
	"./$server" spin 30
	"./$server-2" spin 30
	./stranger spin 30
	stop_kwork
	picked "$server" "$server: old"
	[ "$(grep -c 'is called' err)" = 0 ]
}

@test "a name that nothing has yet gets a note, and a prefix or a rename matches" {
	start_kwork blame -p "$server*" --min 0 --json
	grep "No process is called '$server\*' yet" err
	taskset -c 0 sh -c "./$server-2 spin 30 & ./stranger named $server-3 30 & ./stranger spin 30; wait"
	stop_kwork
	check --arg name "$server" '[.victims[].comm] | unique | is([$name + "-2", $name + "-3"])'
}

@test "--tree keeps a script that execs its server, live and in a recording" {
	printf '#!/bin/sh\nexec ./new-child spinners 2 30\n' >"$server"
	kwork record -o run.kwork -- sh -c "./$server; :"
	kwork top -i run.kwork -p "$server" --tree --json >out
	kwork top -p "$server" --tree --json -- sh -c "./$server >/dev/null; :" >>out
	check -s 'map([tasks("new-child").pid] | unique | length) | is([3, 3])'
	kwork top -p "$server" -- sh -c "./$server; :" 2>&1 | grep 'left out, and used'
}

@test "--tree counts a loss if a recording lacks the middle of a long chain of ancestors" {
	cat >long-chain-link <<-'END'
		#!/bin/sh
		echo $$ >"pid$1"
		if [ "$1" = 80 ]; then ./new-child spin 10; else "$0" $(($1 + 1)); fi
		:
	END
	chmod +x long-chain-link
	kwork record -o run.kwork -- ./long-chain-link 1
	kwork top -i run.kwork -p "$(<pid70)" --tree --json >out
	check '.lost.ancestors | at_least(1)'
	kwork top -i run.kwork -p "$(<pid2)" --tree --json >out
	check '(.lost.ancestors // 0 | is(0)), ([tasks("new-child")] | length | is(1))'
}

# bats test_tags=threaded,full
@test "--tree adds the descendants that are there and those that come" {
	start_family
	start_recording -p "$parent" --tree
	let_family_work
	picked old-child new-child grandchild
	[ "$(grep -c 'left out' err)" = 0 ]
}

@test "record -p follows only new children, and says that the others are left out" {
	start_family
	start_recording -p "$parent"
	let_family_work
	picked new-child grandchild
	grep 'Children of the chosen processes are left out, and used .* --tree adds them' err
	kwork profile -i run.kwork 2>&1 | grep 'left out, and used .* to a new recording'
}

@test "a recording of the whole machine answers --tree, and notes the children that -p leaves out" {
	start_family
	start_kwork record -o run.kwork
	let_family_work
	kwork top -i run.kwork -p "$parent" --tree --json >out
	check '[.tasks[].comm] | unique | is(["grandchild", "new-child", "old-child", "sh"])'
	children_ns=$(jq '[.tasks[] | select(.pid != '"$parent"').runtime_ns] | add' out)
	run --separate-stderr kwork top -i run.kwork -p "$parent" --json
	[[ $stderr =~ used\ ([0-9.]+)\ (m?s) ]]
	echo "$output" >out
	check --argjson used "${BASH_REMATCH[1]}e$([ "${BASH_REMATCH[2]}" = s ] && echo 9 || echo 6)" --argjson ns "$children_ns" \
		--argjson pid "$parent" '([.tasks[].pid] | unique | is([$pid])), ($used | near($ns; 1))'
	kwork top -i run.kwork -p old-child --json >out
	check '[.tasks[].comm] | unique | is(["old-child"])'
}

@test "the time of children that are left out is that of their own clocks" {
	mkfifo go
	background sh -c 'read -r _ <go; ./new-child spin 100; ./new-child spin 100; echo >go; exec sleep 600'
	start_kwork latency -p $! --json
	echo >go
	read -r _ <go
	stop_kwork
	grep -E 'left out, and used 2[0-3][0-9] ms of CPU' err
}

@test "a process that takes another name is left out only from then on" {
	mkfifo go
	cp /bin/dash "$server"
	background "./$server" -c 'i=0; while [ $((i += 1)) -lt 100000 ]; do :; done; echo >go; read -r _ <go; exec ./new-child spin 100'
	local pid=$!
	read -r _ <go
	start_kwork latency -p "$server" --json
	echo >go
	wait "$pid"
	stop_kwork
	grep -E 'left out, and used 1[0-2][0-9] ms of CPU' err
}

@test "top --tree lists only the command, and sums the kernel's work on one line" {
	spinner stranger 0
	run -0 --separate-stderr kwork top --tree -- sh -c './new-child spin 30; :'
	has_line 'task +new-child$'
	has_line '^Kernel work, for any task: [0-9]'
	[[ $output != *stranger* && $output != *' softirq  '[A-Z]* ]]
	run -0 --separate-stderr kwork top --tree -k all -s name -- ./new-child spin 30
	[ "$(grep -oE ' (task|irq|softirq|workqueue)  ' <<<"${output#*CLASS}" | head -1)" = ' task  ' ]
	has_line '[0-9-] +(softirq|irq)  '
}

# bats test_tags=sanitized,full
@test "-u finds a process that becomes that user" {
	start_recording -u "$OTHER_UID"
	./new-child become "$OTHER_UID" 100
	./stranger spin 30
	stop_kwork
	picked new-child
}

@test "--by user splits the time of a process at its change of user" {
	kwork top --by user --json -o out --tree -- ./new-child become "$OTHER_UID" 100
	check --argjson uid "$OTHER_UID" '.tasks | (map([.uid, .user]) | sort | is([[0, "root"], [$uid, "\($uid)"]])),
		(.[] | select(.uid == $uid) | .runtime_ns + .stolen_ns | within(70e6; 150e6))'
}

@test "a user's name picks tasks, live and in a recording, and one that is unknown is refused" {
	kwork record -o run.kwork -- ./new-child become "$(id -u nobody)" 30
	kwork top -i run.kwork -u nobody -n new-child --fields user,name --format csv -o table
	[ "$(<table)" = $'user,name\nnobody,new-child' ]
	kwork top -u nobody -n new-child --fields user,name --format csv -o live -- ./new-child become "$(id -u nobody)" 30
	cmp live table
	refused 1 'no user nobdy is in /etc/passwd' kwork top -u nobdy -T 0.1
	refused 1 'has no users' kwork top -u nobody -i "$ROOT/tests/recordings/1.kwork"
	refused 1 'has no ancestors' kwork top -p 1 --tree -i "$ROOT/tests/recordings/1.kwork"
}

@test "record takes perf's --call-graph and -G" {
	make_cgroups
	kwork record --call-graph fp -G "$cgroup" -o run.kwork -- \
		sh -c "./stranger spin 30; echo 0 >$cgroup/cgroup.procs; ./new-child spin 30; :"
	kwork profile -i run.kwork --json >out
	check '(.measured.lacks | is(["callers"])), ([stacks.comm | select(. != "sh")] | unique | is(["new-child"]))'
	refused 2 "unknown --call-graph mode 'lbr'" kwork record --call-graph lbr -- true
}
