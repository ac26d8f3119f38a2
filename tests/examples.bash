# shellcheck shell=bash
# Finds the examples in the README, the docs and the help that the manual pages are made of, and runs them.

# shellcheck source=helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

export TZ=UTC
shopt -s extglob

# Every line of a code block is a command, but for the promql that serve.bats runs and the ini that
# units.bats does. A block with no language is output, in which a command has a prompt.
commands_in() {
	awk '/^ *```/ { inside = !inside; language = $1; sub(/`+/, "", language); next }
		!inside || !NF || /^ *#/ || language ~ /^(promql|ini)$/ { next }
		language == "" && !command && !/^ *\$ / { next }
		{ command = command $0 }
		!sub(/\\$/, "", command) { print command; command = "" }' "$@"
}

all_examples() {
	local command
	{
		commands_in "$ROOT/README.md" "$ROOT"/docs/*.md
		# shellcheck disable=SC2016
		grep -ohE '\| `kwork [^`]*`' "$ROOT/docs/moving.md" | tr -d '|`'
		for command in '' $(kwork --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'); do
			kwork ${command:+"$command"} --help | sed -nE '/^Examples:/,$s/^  (kwork)/\1/p' | sed 's/   *.*//'
		done
	} | sed -E 's/^ *(\$ )?(sudo )?(build\/)?//; s/ +(& +)?#.*//' | sort -u
}

# Prints which test runs an example: that of the checkout, of containers, of a guest or of the host.
place_of() {
	if [[ $1 =~ ^(make\ |bats\ |tests/) ]]; then
		echo checkout
	elif [[ $1 == docker\ * ]]; then
		echo containers
	elif [[ $1 =~ (--wakers|why.*\ -(p|-container)\ ) && ! $1 =~ \ -i\ |\ --\  ]]; then
		# Any task may be a waker.
		echo guest
	elif [[ $1 =~ (kwork.*\ -(a|u)\ |cmdline) && ! $1 =~ \ -i\ |\ -p\  ]]; then
		# The example reaches beyond its own command.
		echo guest
	elif [[ $1 =~ profile|\ -g|offcpu|asleep|record.*--(full|off-cpu) && ! $1 =~ \ -i\ |\ -p\ |\ --\ |\ diff\  ]]; then
		# The example reads the stacks or the memory of tasks that it did not start.
		echo guest
	else
		echo host
	fi
}

# Usage: examples_for PLACE. Fills `examples`.
examples_for() {
	local example
	examples=()
	while read -r example; do
		[ "$(place_of "$example")" != "$1" ] || examples+=("$example")
	done < <(all_examples)
}

# Creates what the examples refer to: programs, and a recording from 11:52 to 12:02.
make_props() {
	mkdir bin build
	ln -s "$LOAD" build/load
	printf '#!/bin/sh\nexec %s spin 30\n' "$LOAD" | tee bin/make >program
	# This wrapper ends an open-ended run with a signal, as a user would.
	cat >bin/kwork <<-EOF
		#!/bin/bash
		exec 2> >(while read -r line; do
			echo "\$line" >&2
			[[ \$line != Measuring* || \$line == *' runs...' ]] || kill -TERM \$\$
		done)
		exec "$KWORK" "\$@"
	EOF
	chmod +x bin/* program
	for time in 11:52 12:02; do
		zcat "$ROOT/tests/recordings/1.kwork" | jq -c --arg time "$time" 'select(.type == "window" or .type == "event")
			| .time |= sub("T..:.."; "T" + $time) | .boot = $time'
	done >noon
	PATH=$PWD/bin:$PATH
	spinner service 1 nice
	export service=$! yes=$!
}

run_example() {
	local example=${1//\/var\/log\//} name shell=(bash)
	echo "$1"
	rm -f ./*.kwork
	while read -r name; do
		cp noon "$name"
	done < <(grep -oE '[a-z]+\.kwork' <<<"${example/-o *.kwork/}")
	# Plain kwork wants a terminal.
	[ "$example" != kwork ] || example='kwork top'
	[ "$(uname -m)" = x86_64 ] || example=${example/-e \'irq_vectors:*([^\'])\'/}
	# A job in the background must have started its program, and still be there to be stopped.
	# shellcheck disable=SC2016
	[[ ! $example =~ \&( +[a-z]+=\$!)?$ ]] || example+=$'\n''
		while grep -qsxE "bash|taskset" /proc/$!/comm && kill -0 $!; do sleep 0.01; done
		sleep 0.1; kill $!'
	[[ $example != perf\ * ]] || shell=("$ROOT/tests/bench/with-tracefs" bash)
	"${shell[@]}" -o pipefail -c "${example//1234/$service}" </dev/null >/dev/null 3>&-
}
