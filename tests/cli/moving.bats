#!/usr/bin/env bats
# The command lines of perf, BCC and top: each works, or gets the line to type.
# shellcheck disable=SC2016

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../compat.bash"

GUEST=$ROOT/tests/recordings/1.kwork

# Usage: gets LINE ARGUMENT... The arguments must be refused, with `kwork LINE` as the line to type.
gets() {
	refused 2 'Type:' unprivileged "${@:2}"
	[ "${stderr_lines[1]}" = "  kwork $1" ]
}

# Every line of standard input, "kwork ARGUMENT...", must pass the checks of usage.
all_accepted() {
	local line status=0
	while read -r line; do
		eval "unprivileged ${line#kwork}" </dev/null >/dev/null 2>err || (($? == 1)) || {
			echo "$line: $(<err)"
			status=1
		}
	done < <(sort -u)
	return $status
}

# Sets `typed` to the words after `kwork` with which a user of that tool would start.
start_for() {
	case $1 in
	'perf kwork') typed=(report) ;;
	'perf kwork timehist') typed=(timehist -i out.kwork) ;;
	perf\ * | procps\ * | BCC\ *) read -ra typed <<<"${1#* }" ;;
	*) typed=("$1") ;;
	esac
}

# Reads TOOL|OPTION|ANSWER. Prints each line that kwork suggests, and notes other answers in `wrong`.
walk_options() {
	# bats' trap would take longer than kwork.
	trap - DEBUG
	while IFS='|' read -r tool option answer; do
		start_for "$tool"
		read -ra words <<<"$option"
		said=$("$KWORK" "${typed[@]}" "${words[@]}" --usage 2>&1 </dev/null) || true
		line=${said##*$'\n'} instead=${answer#\`} why=${answer#*: }
		case $answer in
		Ignored* | kwork\'s*) [[ $said != *"${words[0]} of $tool"* && ($said == *Usage:* || $said == *Type:*) ]] ;;
		None*) [[ $said == *"${words[0]} of "*"is left out: $why"*Type:* ]] ;;
		*) [[ $said == *Type:* && "$line " == *" ${instead%%\`*} "* ]] ;;
		esac || echo "$tool $option: $said" >>wrong
		[[ $said != *Type:* ]] || echo "${line% --usage}"
	done
}

@test "docs/moving.md ends in the tables that the messages come from" {
	diff <(sed -n '/^## Commands$/,$p' "$ROOT/docs/moving.md") <(kwork help moving)
}

@test "each tool that is not a command gets its line, which is accepted" {
	while IFS='|' read -r tool answer; do
		start_for "$tool"
		[[ ! ${typed[0]} =~ ^(top|record|report|profile|timehist)$ ]] || continue
		if [[ $answer == None:* ]]; then
			refused 2 'has no equivalent' kwork "${typed[@]}"
		else
			gets "${answer#kwork }" "${typed[@]}"
		fi
	done < <(kwork help moving | sed -nE '1,/^## Options/{/^\| `/{s/`//g; s/^\| (.*) \| (.*) \|$/\1|\2/p}}' | tee rows)
	grep -q '^runqlat|kwork latency' rows
	sed -n 's/.*|kwork/kwork/p' rows | all_accepted
}

@test "the page's examples for BCC are the lines that kwork gives" {
	sed -nE '/^## BCC/,/^## Commands/s/^\| `(.*)` \| `kwork (.*)` \|$/\1|\2/p' "$ROOT/docs/moving.md" >rows
	has_lines 5 rows
	while IFS='|' read -r theirs ours; do
		read -ra words <<<"$theirs"
		gets "$ours" "${words[@]}"
	done <rows
}

@test "each option of the table gets its answer, and each line that is suggested is accepted" {
	touch vmlinux
	# Each name with the first of its tools, and each tool with the first of its names.
	table_options | sed -nE 's/^(1\|[0-9]+|[0-9]+\|1)\|//p' >options
	has_lines 200 options
	(walk_options) <options >suggested
	[ ! -e wrong ] || { cat wrong && false; }
	has_lines 150 suggested
	sed 's/--no-inherit/& -p 1/' suggested | all_accepted
}

@test "top and report send the options of perf top and perf report to profile" {
	gets 'profile --live -g -F 99 -d 5' top -g -F 99 -d 5
	gets 'profile -i perf.data -n --stdio' report -n --stdio
	gets 'profile -f -i old.data --no-children -s comm,dso' report -f -i old.data --no-children --sort comm,dso
	gets 'profile -g -T 5' report -g -T 5
	cp "$GUEST" out.kwork
	gets 'profile -i out.kwork -g none' report -g none
	refused 2 "unrecognized option '--no-such-option'" kwork report --no-such-option -g
}

@test "trailing numbers become an interval and a duration" {
	gets 'report -k irq -I 2 -T 10' report -k irq 2 5
	gets 'latency -I 0.5 -T 1500ms' latency 0.5 3
	gets 'top -I 1' top 1
	gets 'top -b -d 2 -T 6' top -b -d 2 -n 3
	gets 'timehist -T 5' timehist 5
	gets 'offcpu --hist -I 1 -T 5' cpudist -mO 1 5
	gets 'record -T 10 -- true' record 10 true
}

@test "-f is --force with a file to read or write, and otherwise BCC's --folded" {
	gets 'profile --format folded -T 5' profile -f -T 5
	gets 'profile --format folded -p 1 -T 30' profile -df -p 1 30
	gets 'profile --off-cpu -g --format folded' offcpu -f
	kwork profile -i "$GUEST" >truth
	kwork profile -f -i "$GUEST" | diff truth -
	kwork profile -f "$GUEST" | diff truth -
	cp "$GUEST" old.kwork
	refused 1 'privilege' unprivileged profile -f -o old.kwork
	refused 1 'privilege' unprivileged profile --force
}

@test "an option of perf is not taken for an abbreviation of kwork's, and a harmless one changes nothing" {
	gets 'profile -i x.data' profile -i x.data --max-stack 8
	kwork profile -i "$GUEST" -n >truth
	kwork profile -i "$GUEST" --show-nr --demangle -m 1024 -nB | diff truth -
	run -1 unprivileged record --delay 500
	has_line '^--delay is not the option of perf record: it is --interval'
}

@test "the line to type is quoted for the shell, escaped for the terminal, and never cut" {
	gets "record -- sh -c 'echo '\\''a b'\\''' ''" record -q sh -c "echo 'a b'" ''
	gets "record -- true '\\x1b[2J'" record -q true $'\033[2J'
	long=$(printf 'x%.0s' {1..3000})
	gets "record -- true $long" record -q true "$long"
}

@test "--format collapsed is folded" {
	kwork profile -i "$GUEST" --format folded >truth
	kwork profile -i "$GUEST" --format collapsed | diff truth -
	refused 2 "unknown format 'collapsed'" kwork top --format collapsed
}

@test "on a terminal, report says that it does not read the file that perf report would" {
	export KWORK
	export -f unprivileged
	touch perf.data
	SHELL=$BASH script -qc 'unprivileged report' /dev/null | grep "running system; .kwork perf.data' reads"
	SHELL=$BASH script -qc 'unprivileged report -T 1' /dev/null >said
	grep privilege said
	run -1 grep perf.data said
}

@test "report mentions the stacks of a file that has some" {
	run -0 --separate-stderr kwork report -i "$GUEST"
	[[ $stderr == *"has stacks, which \`kwork profile -i $GUEST' shows." ]]
	kwork top -i "$GUEST" -o totals.kwork
	run -0 --separate-stderr kwork report -i totals.kwork
	[ -z "$stderr" ]
}
