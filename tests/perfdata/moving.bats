#!/usr/bin/env bats
# perf's own lists of options against kwork's, and a perf.data as a plain argument.

source "$BATS_TEST_DIRNAME/perf.bash"
source "$BATS_TEST_DIRNAME/../compat.bash"

# Reads a help text, and prints each name of each option, alone and with each of the others.
names_in_help() {
	grep -E '^ {2,8}-[-[:alnum:]]' | sed -E 's/^ +//; s/  .*//' |
		awk '{ count = 0; for (i = 1; i <= NF; i++) if (match($i, /^-[-_[:alnum:]]+/)) name[++count] = substr($i, 1, RLENGTH)
			for (i = 1; i <= count; i++) for (j = 1; j <= count; j++) print name[i], name[j] }'
}

# Prints "LETTER LONG" and "LONG LONG" for each option of a perf command.
options_of_perf() {
	{ "${PERF:-perf}" "$@" -h 2>&1 || true; } | sed -nE 's/^ {4}(-.), (--[-_[:alnum:]]+).*/\1 \2\n\2 \2/p
		t; s/^ {8}(--[-_[:alnum:]]+).*/\1 \1/p; t; s/^ {4}(-.) .*/\1 \1/p'
}

# Usage: covers TOOLS COMMAND PERF-COMMAND... A letter is kwork's only if it has perf's long name too.
covers() {
	ARGP_HELP_FMT=rmargin=10000,opt-doc-col=60 kwork "$2" --help | names_in_help >ours
	table_options | awk -F '[|]' -v tools="^($1)$" '$3 ~ tools { sub(/ .*/, "", $4); print $4 }' >listed
	options_of_perf "${@:3}" >theirs
	has_lines 8 theirs
	has_lines 1 listed
	grep -vxFf ours theirs | awk -v command="${*:3}" 'NR == FNR { listed[$1]; next }
		!($1 in listed) { print "perf " command ": " $0 " is neither an option nor in the table" }' listed - >>wrong
}

@test "every option of perf kwork, top, record and report is kwork's own or is in the table" {
	covers 'perf kwork' report kwork report
	covers 'perf kwork' latency kwork latency
	covers 'perf kwork( timehist)?' timehist kwork timehist
	covers 'perf top' profile top
	covers 'perf record' record record
	covers 'perf report' profile report
	# perf 6.1 has no such command.
	! "${PERF:-perf}" kwork -h 2>&1 | grep -q '|top' || covers 'perf kwork' top kwork top
	cat wrong
	[ ! -s wrong ]
}

@test "a perf.data alone gets the command that suits it, and report mentions its stacks" {
	record_tree samples.data
	kwork samples.data | diff <(kwork profile -i samples.data) -
	refused 1 "kwork profile -i samples.data' shows" kwork report samples.data
	record_tree threads.data --threads
	kwork threads.data | diff <(kwork profile -i threads.data) -
	record -a -e irq:softirq_entry -e irq:softirq_exit -o work.data -- "$LOAD" spin 50
	kwork work.data 2>err | diff <(kwork report -i work.data) -
	run -1 grep stacks err
	perf sched record -q --no-bpf-event -o sched.data -- "$LOAD" sleepers 2 5
	kwork sched.data | diff <(kwork latency -i sched.data) -
}

@test "a negative offset counts from a perf.data's last record" {
	record -e cpu-clock -o perf.data -- "$LOAD" spin 200
	kwork profile perf.data --json >all
	kwork profile perf.data --time -100ms, --json >out
	check --slurpfile all all '[.end_ns, .end_ns - .start_ns] | is([$all[0].end_ns, 1e8])'
}
