# shellcheck shell=bash
# Finds the examples in the README, the docs and the help that the manual pages are made of, and runs them.

# shellcheck source=helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

export TZ=UTC

all_examples() {
	local command
	{
		awk '/^```/ { inside = !inside } inside && /^(\$ )?(sudo )?(build\/)?kwork( |$)|\| kwork / { print }' \
			"$ROOT/README.md" "$ROOT"/docs/*.md
		# shellcheck disable=SC2016
		grep -ohE '\| `kwork [^`]*`' "$ROOT/docs/moving.md" | tr -d '|`'
		for command in '' $(kwork --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'); do
			kwork ${command:+"$command"} --help | sed -nE '/^Examples:/,$s/^  (kwork)/\1/p' | sed 's/   *.*//'
		done
	} | sed -E 's/^ *(\$ )?(sudo )?(build\/)?//; s/ +(& +)?#.*//' | sort -u
}

# Whether an example reads the stacks of tasks that it did not start.
samples_everyone() {
	[[ $1 =~ profile|\ -g && ! $1 =~ \ -i\ |\ -p\ |\ --\ |\ diff\  ]]
}

# What the examples name: programs, and a recording from 11:52 to 12:02.
make_props() {
	mkdir bin build
	ln -s "$LOAD" build/load
	printf '#!/bin/sh\nexec %s spin 30\n' "$LOAD" | tee bin/make >program
	# It ends a run that would go on, as a user would.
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
	export service=$!
}

run_example() {
	local example=${1//\/var\/log\//} name
	echo "$1"
	rm -f ./*.kwork
	while read -r name; do
		cp noon "$name"
	done < <(grep -oE '[a-z]+\.kwork' <<<"${example/-o *.kwork/}")
	# Plain kwork wants a terminal.
	[ "$example" != kwork ] || example='kwork top'
	bash -o pipefail -c "${example//1234/$service}" </dev/null >/dev/null 3>&-
}
