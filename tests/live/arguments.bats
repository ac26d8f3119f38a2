#!/usr/bin/env bats
# A program without --, a file without a command, and --time from the end of a file that has segments.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=sanitized
@test "a program runs without --, gets every later word, and leaves them out of the recording" {
	mkdir bin
	printf '#!/bin/sh\nprintf "%%s|" "$@" >words\n' >bin/program
	chmod +x bin/program
	kwork record -g bin/program --token secret -T 5 2>err
	[ "$(<words)" = '--token|secret|-T|5|' ]
	zcat out.kwork | head -1 >out
	check '.options | is(["kwork record", "-g", "--", "bin/program"])'
	PATH=$PWD/bin:$PATH kwork profile -g program -j4 -- 'a b' >printed
	[ "$(<words)" = '-j4|--|a b|' ]
	grep '^# Children' printed
}

# bats test_tags=slow
@test "a file alone is opened by the command that measured it, or by top after record" {
	for command in timehist offcpu 'record -k workqueue'; do
		# shellcheck disable=SC2086
		kwork $command -f -o saved.kwork -- "$LOAD" sleepers 1 5
		kwork "${command/record*/top}" -i saved.kwork >truth
		kwork saved.kwork | diff truth -
	done
}

# bats test_tags=sanitized
@test "a negative offset counts from the end of the last segment" {
	start_kwork record -k softirq -I 20ms --keep 400ms -o kept.kwork
	eventually has_two_segments
	stop_kwork
	kwork report -i kept.kwork -I 1ms --json >all
	kwork report -i kept.kwork --time -1ms, --json >out
	check --slurpfile all all '[.start_ns, .end_ns] | is($all | last | [.start_ns, .end_ns])'
}

has_two_segments() {
	local files=(kept.kwork.*)
	((${#files[@]} >= 2))
}
