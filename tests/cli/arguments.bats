#!/usr/bin/env bats
# Plain arguments: a file without -i, and a program without --.

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../compat.bash"

GUEST=$ROOT/tests/recordings/1.kwork

# Usage: make_program PATH. If it runs, it leaves a file called `ran`.
make_program() {
	printf '#!/bin/sh\ntouch ran\n' >"$1"
	chmod +x "$1"
}

@test "a file alone is opened by the command that suits it" {
	kwork "$GUEST" -E 3 2>err | diff <(kwork top -i "$GUEST" -E 3) -
	grep 'has stacks' err
	kwork -i "$GUEST" | diff <(kwork top -i "$GUEST") -
	for command in top report latency profile blame; do
		kwork "$command" -i "$GUEST" -o "$command.kwork"
		kwork "$command" -i "$command.kwork" >truth
		kwork "$command.kwork" | diff truth -
	done
	kwork timehist -i "$GUEST" -o events.json
	kwork events.json | diff <(kwork timehist -i events.json) -
	refused 1 'absent.kwork cannot be opened' kwork absent.kwork
	echo text >notes
	refused 1 'notes is not a kwork recording' kwork notes
}

@test "an option that lost its value, as to an empty variable, is named instead of what follows it" {
	refused 2 "-p needs a value, and '-T' is another option" kwork why -p -T 3
	refused 2 "--cgroup needs a value, and '--duration' is another option" kwork blame --cgroup --duration 3
}

@test "a command wins over a file of its name, and may be left out or follow kwork" {
	touch report
	kwork report -i "$GUEST" >truth
	kwork kwork report -i "$GUEST" | diff truth -
	kwork --by comm -i "$GUEST" | diff <(kwork top --by comm -i "$GUEST") -
}

@test "a plain file is read as with -i, also after -g and if it is executable" {
	kwork profile -g -i "$GUEST" >truth
	install -m 755 "$GUEST" recording
	kwork profile -i "$GUEST" --json >saved
	chmod +x saved
	kwork profile -g ./recording | diff truth -
	kwork profile recording -g | diff truth -
	kwork profile -g - <recording | diff truth -
	kwork profile ./saved | diff <(kwork profile -i saved) -
	kwork record recording -o copy.kwork
	kwork profile -g copy.kwork | diff truth -
}

@test "a keyword of -g stays one if a file or a program has its name" {
	kwork profile -i "$GUEST" -g folded >truth
	touch folded
	kwork profile -i "$GUEST" -g folded | diff truth -
	mkdir bin
	make_program bin/graph
	PATH=$PWD/bin:$PATH kwork profile -i "$GUEST" -g graph >printed
}

@test "an argument that may mean two things runs nothing, and gets the line to type" {
	mkdir bin
	PATH=$PWD/bin:$PATH
	for program in bin/both bin/5 bin/daemon here; do
		make_program "$program"
	done
	cp "$GUEST" both
	echo 'touch ran' >text
	chmod +x text
	refused 2 'with -i, or a program.*kwork profile -- both$' kwork profile both
	refused 2 'with -i, or a program.*kwork profile -- ./text$' kwork profile ./text
	refused 2 'kwork profile -T 5$' kwork profile 5
	refused 2 'not in PATH.*kwork profile -g -- ./here 1$' kwork profile -g here 1
	refused 2 'for -p, or a program.*kwork top -- daemon$' kwork top daemon
	refused 2 'for -p, or a program' kwork latency daemon --hist
	refused 2 'for -p, or a program' kwork profile daemon -T 5
	refused 2 'no command to run' kwork profile "$GUEST" daemon
	refused 2 'kwork record -o new.kwork$' kwork record new.kwork
	refused 2 'kwork record -i ./both$' kwork record ./both
	refused 2 "'absent' is neither a file to read nor a program in PATH" kwork profile absent
	refused 2 "'./bin' is neither" kwork profile ./bin
	refused 2 "unknown command 'daemon'" kwork daemon
	refused 1 'privilege' unprivileged -- daemon
	[ ! -e ran ]
}
