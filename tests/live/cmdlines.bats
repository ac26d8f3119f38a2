#!/usr/bin/env bats
# Command lines and parents: that they are right, and where they may appear.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=sanitized,guest
@test "processes that live 5 ms have their command lines and parents, also if they set a title" {
	# shellcheck disable=SC2016
	kwork top --tree --cmdlines --by process --json -o out -- \
		sh -c 'echo $$ >pid; for n in 5 05 005; do $LOAD spin $n; done; exec $LOAD titles 10 5'
	check --arg load "$LOAD" --argjson pid "$(<pid)" '[.tasks[] | select(.ppid == $pid).cmdline] | sort
		| is([$load + " spin " + ("005", "05", "5"), "load: worker \(range(10))"])'
}

# bats test_tags=threaded
@test "a title that changes later, or was set before, equals the one in /proc" {
	background "$LOAD" late-title 1
	early=$!
	eventually grep -qa runs.on "/proc/$early/cmdline"
	mkfifo go
	# shellcheck disable=SC2016
	background sh -c 'read -r _ <go; exec $LOAD late-title 200'
	late=$!
	start_kwork offcpu -p "$early,$late" --cmdlines --by process --json
	echo >go
	eventually grep -qa runs.on "/proc/$late/cmdline"
	has_both_titles() {
		read_kwork
		tail -n 1 out | jq -e --arg title "$(tr -d '\0' <"/proc/$late/cmdline")" '[.tasks[].cmdline] == [$title, $title]'
	}
	eventually has_both_titles
}

@test "a very long command line keeps its start and its end, from the kernel side and from /proc" {
	mapfile -t words < <(seq -f word%06g 12000)
	mkfifo never
	background sh -c 'read -r _ <never' "${words[@]}" last
	eventually is_blocked $!
	kwork offcpu -p $! -T 0.05 --cmdlines --json >out
	kwork top --tree --cmdlines --json -- sh -c 'read -r _ </dev/null; :' "${words[@]}" last >>out
	check -s 'map(.tasks[-1].cmdline | test("^sh -c read .* word000001 .*[.]{3}.* word012000 last$")) | is([true, true])'
}

@test "a build's table shows which file each compiler had, however many options precede it" {
	touch first.cc second.cc
	run -0 --separate-stderr kwork top --tree -- g++ -c -MD -DA_LONG_MACRO_{1..300} first.cc second.cc
	has_line 'task +cc1plus first.cc$'
	has_line 'task +cc1plus second.cc$'
	mkdir -p {front,back}/a-directory/with/a/long/name
	touch {front,back}/a-directory/with/a/long/name/main.cc
	run -0 --separate-stderr kwork top --tree -- g++ -c {front,back}/a-directory/with/a/long/name/main.cc
	has_line 'task +cc1plus front/main.cc$'
	kwork top --tree -- g++ -c first.cc | grep 'task  *cc1plus first.cc$'
	run -0 --separate-stderr kwork offcpu -- "$LOAD" titles 2 1
	has_line '^load:[0-9]+ \(worker 1\) '
	run -0 --separate-stderr kwork profile -s pid -- sh -c "$LOAD spin 30; $LOAD spin 31"
	has_line '[0-9]:load spin 31 *$'
}

@test "only the targets' command lines are read, and only a table shows them unasked" {
	background "$LOAD" named stranger-secret 600000
	command=(sh -c "$LOAD named one-secret 5 & $LOAD named two-secret 5; $LOAD spin 007; $LOAD spin 008")
	kwork top -- "${command[@]}" | grep 'load spin 007'
	kwork top -o table.txt -- "${command[@]}"
	kwork top --json -s cmdline -- "${command[@]}" >out
	kwork top --format csv --fields all -- "${command[@]}" >table.csv
	kwork record --full -o plain.kwork -- "${command[@]}"
	kwork record --full --cmdlines -o with.kwork -- "${command[@]}"
	kwork record -i with.kwork -o copy.kwork
	kwork top -i with.kwork --json >again
	run -1 zgrep -l 'spin 007' table.txt out table.csv plain.kwork copy.kwork again
	kwork top -i with.kwork | grep 'load spin 007'
	kwork top -i with.kwork --cmdlines --json >out
	check '(tasks("stranger-secret").cmdline | is(null)), (tasks("one-secret").cmdline | endswith("named one-secret 5") | is(true))'
	kwork top --cmdlines -o private.json -- true
	[ "$(stat -c %a private.json)" = 600 ]
	refused 2 'a file has them only with --cmdlines' kwork top --fields +cmdline -o table.csv -- true
}

# bats test_tags=slow
@test "forks that do not fit in the ring are a loss, and the processes that remain are still found" {
	mkfifo go
	# shellcheck disable=SC2016
	background sh -c 'read -r _ <go; $LOAD forks $((8000 + 1000 * $(nproc))) >/dev/null; $LOAD named last 60000 & echo $! >go; wait'
	start_kwork top -p $! --tree --json
	kill -STOP "$measuring"
	echo >go
	read -r last <go
	started+=("$last")
	eventually grep -qx last "/proc/$last/comm"
	kill -CONT "$measuring"
	stop_kwork
	check '(.lost.processes | at_least(1)), (tasks("last").runtime_ns | at_least(1))'
}
