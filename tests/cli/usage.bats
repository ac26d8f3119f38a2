#!/usr/bin/env bats
# Help and usage errors. None of these needs privilege.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "help lists the commands, and each command's help ends with examples" {
	run -0 kwork --help
	for command in top report latency profile timehist blame record diff; do
		has_line "^  $command "
	done
	for command in top report latency profile timehist blame record diff; do
		run -0 kwork "$command" --help
		has_line '^Examples:$'
		[[ ${lines[-1]} == "  kwork $command "* ]]
	done
}

@test "-h and help print what --help does" {
	kwork --help >whole
	kwork -h | diff whole -
	kwork help | diff whole -
	for command in top profile check; do
		kwork "$command" --help >whole
		kwork "$command" -h | diff whole -
		kwork help "$command" | diff whole -
	done
	refused 2 'the nearest is report' kwork help reprot
	refused 2 'kwork latency -k sched' kwork help runqlat
}

@test "--version, a recording and both changelogs give the same version" {
	version=$(sed -n '/^## /{s///p;q}' "$ROOT/CHANGELOG.md")
	[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]]
	[[ $(kwork --version) == "kwork $version ("* ]]
	[[ $(head -n 1 "$ROOT/debian/changelog") == "kwork ($version) "* ]]
	kwork record -i "$ROOT/tests/recordings/1.kwork" -o copy.kwork
	zcat copy.kwork >out
	check -s --arg version "$version" '.[0].kwork | is($version)'
}

@test "three letters select a command, and -k may stand before it" {
	run -0 kwork -v -f -k irq lat --help
	has_line '^Usage: kwork latency'
	refused 2 'hard IRQ has no latency' kwork -k irq lat
	refused 2 "unknown command 'la'" kwork la
	refused 2 'the nearest is report' kwork reprot
}

@test "a bad duration shows how to write one" {
	for time in abc -1 1,5 1x nan 1e3 '' 0x10; do
		refused 2 'is not a time; write it like' kwork top -T "$time"
	done
	refused 2 'too short' kwork top -T 0
	refused 2 'too short' kwork top -I 5ns
	refused 2 'too long' kwork top -T 99999999999999999999
}

@test "an unknown command or value gets the list of valid ones" {
	refused 2 "unknown sort key 'speed'; choose from .*count.*max" kwork report -s max,speed
	refused 2 "unknown class 'disk'; choose from .*softirq" kwork report -k disk
	refused 2 "unknown --by key 'owner'; choose from .*queuer" kwork report --by owner
	refused 2 "unknown field 'self'" kwork latency --fields self
	refused 2 "unknown format 'xml'; choose from table, perf, csv, json" kwork top --format xml
	refused 2 'unrecognized option' kwork top --no-such-option
}

@test "an unknown CPU, process, thread or cgroup is named" {
	refused 2 'no CPU 9999 is online; choose from 0' kwork top -C 0,9999
	refused 2 'no CPU [0-9]+ is online' kwork top -C 0-2000000000
	refused 2 'not a list of numbers' kwork top -C 3-1
	refused 1 'no such process: 4999999' kwork top -p 4999999
	refused 1 'no such process: 0' kwork top -p 0
	refused 1 'no such thread: 4999999' kwork latency -t 4999999
	refused 1 'no such cgroup|not mounted' kwork top --cgroup /no/such/group
}

@test "options that cannot apply are refused" {
	refused 2 'pick tasks.*add -k sched' kwork report -p 1
	refused 2 'pick tasks.*add -k sched' kwork latency -k softirq -p 1
	refused 2 'groups work items.*add -k workqueue' kwork report -k irq --by queue
	refused 2 'groups tasks.*add -k sched' kwork report --by comm
	refused 2 'fixed fields' kwork report --json --fields name
	refused 2 'cannot write a .html file' kwork report -o out.html
	refused 2 'not a whole number' kwork top -E -3
}

@test "terminal codes in an argument do not reach the terminal" {
	refused 2 '\\x1b\[2J' kwork top -T $'\033[2J'
}

@test "a profile's bad events and tokens are named" {
	refused 2 "unknown event 'page-fault'; the nearest is page-faults" kwork profile -e page-fault
	refused 2 'lacks its }' kwork profile -e '{cycles,faults'
	refused 2 'an event is missing' kwork profile -e cycles,
	refused 2 "unexpected '}'" kwork profile -e 'cycles}'
	refused 2 "cannot use ':pq'" kwork profile -e cycles:pq
	refused 2 'the highest precision is :ppp' kwork profile -e '{cycles:pp,faults}:pp'
	refused 2 'as /period=N/' kwork profile -e faults/period=3
	refused 2 'at most 16 events' kwork profile -e "$(printf 'cs,%.0s' {1..16})cs"
	refused 2 'give one of them' kwork profile -F 99 -c 5
	refused 2 'allows at most' kwork profile -F 1000000
	refused 2 "unknown token 'fractl'" kwork profile -g fractl
	refused 2 'not a percentage' kwork profile -g fractal,101
	refused 2 "unknown sort key 'speed'; choose from comm" kwork profile -s sym,speed
	refused 2 'must be some other text' kwork profile --field-separator .
}

@test "profile refuses options that it cannot honour" {
	refused 2 'cpu-clock cannot sample a hard IRQ' kwork profile -e cpu-clock -k irq
	refused 2 'no place for -I' kwork profile -I 1 -o flame.html
	refused 2 'holds every stack' kwork profile --format folded -E 3
	DEBUGINFOD_URLS='' refused 2 'needs servers' kwork profile --debuginfod
}

@test "blame refuses what does not apply to it" {
	refused 2 'for the waits of tasks' kwork blame -k irq
	refused 2 'groups --by thread, process, comm, user, cgroup, container, pod, unit or host' kwork blame --by queue
	refused 2 'choose from table, csv, json' kwork blame --format perf
	refused 2 "unknown sort key 'p99'; choose from .*delay" kwork blame -s p99
	refused 2 'is not a time' kwork blame --min soon
}

@test "serve shows how to write an address, and takes no command" {
	for address in 9477 ::1:9477 localhost; do
		refused 2 'is not HOST:PORT; write it like' kwork serve --listen "$address"
	done
	refused 2 'not a whole number from 0 to 65535' kwork serve --listen 127.0.0.1:99999
	refused 2 'narrow profiles, not metrics' kwork serve -p 1
	refused 2 'takes only options' kwork serve -- true
}

@test "a known file extension selects its format, or is refused with a list of the supported ones" {
	file=$ROOT/tests/recordings/1.kwork
	for name in flame.svg perf.data perf.data.old out.kwork.gz out.PDF; do
		refused 2 'cannot write a .* file; use .csv, .json, .folded, .pb.gz, .html, .kwork, or .txt' kwork profile -i "$file" -o "$name"
		refused 2 'use .csv, .json, .kwork, or .txt' kwork top -i "$file" -o "$name"
	done
	refused 2 'cannot write a .pb.gz file' kwork top -i "$file" -o cpu.pprof
	refused 2 'a recording is not a .data file' kwork record -i "$file" -o perf.data
	refused 2 'a recording is not a .json file' kwork record -i "$file" -o out.json
	for name in cpu.{pprof,pb.gz,jsonl,json,htm,html,txt,2026-01-31}; do
		kwork profile -i "$file" -o "$name"
	done
	cmp cpu.pprof cpu.pb.gz
	cmp cpu.jsonl cpu.json
	cmp cpu.htm cpu.html
	cmp cpu.2026-01-31 cpu.txt
}
