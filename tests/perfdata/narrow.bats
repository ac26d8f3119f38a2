#!/usr/bin/env bats
# The options that narrow and nest a profile's report, beside `perf report` on the same file.

source "$BATS_TEST_DIRNAME/perf.bash"
source "$BATS_TEST_DIRNAME/../screen.bash"

# `both` has two programs with the same functions. In `partly`, twig has no symbol.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	objcopy --remove-section .note.gnu.build-id "$FIXTURES/tree" shrub
	objcopy --strip-symbol twig shrub unnamed
	record -g -e page-faults:u -c 1 -m 4M -o both -- sh -c "$FIXTURES/tree; ./shrub; ./shrub"
	record -g -e page-faults:u -c 1 -m 4M -o partly -- ./unnamed
	record -g -e cpu-clock -o modes -- sh -c "$LOAD udp 10000; $LOAD spin 50" >/dev/null
}

@test "--comms, --dsos and --symbols give perf's rows, columns and percentages" {
	same_report "$HOME/both" --no-children -g none -n --comms shrub
	same_report "$HOME/both" --no-children -g none --dsos tree,shrub --percentage relative
	same_report "$HOME/both" --no-children -g none --dsos "$HOME/shrub" -s dso
	same_report "$HOME/both" --no-children -g graph,0,callee -S twig,again --comms tree,sh
	same_report "$HOME/both" --no-children -g none --symbols leaf --comms shrub
}

@test "with children, a caller has its row from the whole report if it matches" {
	perf report --stdio -i "$HOME/both" --children -g none 2>/dev/null | flatten | grep -E 'shrub \[\.\] (bough|trunk|twig)$' >theirs
	[ "$(wc -l <theirs)" = 3 ]
	kwork profile -i "$HOME/both" --children --dsos 'sh?ub' -S 'bough, t*' | flatten | diff theirs -
}

@test "-U gives perf's rows and graphs without the code that has no symbol" {
	kwork profile -i "$HOME/partly" | grep 'unnamed+0x'
	same_report "$HOME/partly" -U --no-children -g none -n
	same_report "$HOME/partly" --hide-unresolved --children -g graph,0,caller
}

@test "-K keeps the samples that perf has in user space, and -U with --live those in the kernel" {
	perf script -i "$HOME/modes" -G -F ip >addresses
	kernel=$(grep -c '^ *ffff[0-9a-f]\{12\}$' addresses)
	user=$(($(wc -l <addresses) - kernel))
	for flag in -K --hide_kernel_symbols; do
		kwork profile -i "$HOME/modes" $flag --json >out
		check --argjson user "$user" '(samples(true) | at_least(50) | is($user)), (.filter.dso | is("user space"))'
	done
	for flags in --hide_user_symbols '-U --live -d 1h'; do
		# shellcheck disable=SC2086
		kwork profile -i "$HOME/modes" $flags --json >out
		check --argjson kernel "$kernel" 'samples(true) | at_least(20) | is($kernel)'
	done
}

@test "a format of stacks keeps those whose leaf matches, and with -g those that pass through" {
	weight() { kwork profile -i "$HOME/both" --format folded "$@" | awk '{ sum += $NF } END { print sum }'; }
	[ "$(weight -S twig)" = "$(perf script -i "$HOME/both" -G -F ip,sym | grep -c ' twig$')" ]
	[ "$(weight -S twig -g)" = "$(perf script -i "$HOME/both" -F ip,sym | grep -c ' twig$')" ]
	[ "$(weight --comms shrub)" = "$(perf script -i "$HOME/both" -F comm --comms shrub | wc -l)" ]
}

@test "a recording is narrowed like the perf.data that it is from, and a report says how" {
	kwork profile -i "$HOME/both" -o both.kwork
	kwork profile -i both.kwork --no-children -S leaf,twig --comms tree,shrub --format perf >out
	grep -x '# Only: command tree,shrub; functions leaf,twig.' out
	perf report --stdio -i "$HOME/both" --no-children -g none -S leaf,twig 2>/dev/null | flatten | diff - <(flatten <out)
	kwork profile -i both.kwork -S nothing_of_the_kind | grep 'none matches'
	kwork profile -i both.kwork -g -S nothing_of_the_kind | grep 'none matches'
}

@test "--inverted gives perf's graphs, whatever order -g names" {
	same_report "$HOME/both" -G --no-children -S leaf,trunk --percent-limit 0
	same_report "$HOME/both" --inverted --no-children -g graph,0,callee --comms tree,shrub
}

@test "--hierarchy has perf's levels and sums, the heaviest first" {
	# Puts the outer levels in front of each row, so that ties can be sorted away.
	nest() {
		awk '/^#/ || !/%/ || /no entry/ { next }
			{ level = int((index($0, "%") - 10) / 3); $1 = $1; path[level] = path[level - 1] " / " $0; print path[level] }'
	}
	for flags in '-n --comms tree,shrub' '-s dso,comm --percent-limit 3' '--percent-limit 30'; do
		# shellcheck disable=SC2086
		perf report --stdio -i "$HOME/both" --hierarchy --no-children -g none $flags 2>/dev/null | nest >theirs
		# shellcheck disable=SC2086
		kwork profile -i "$HOME/both" --hierarchy --format perf $flags | nest >ours
		diff <(sort theirs) <(sort ours)
		diff <(head -n 3 theirs) <(head -n 3 ours)
		grep ' / .* / ' ours
	done
	# In the call graphs of a hierarchy, perf 6.12 prints addresses for names. Only the distribution's perf is compared.
	[ -n "${PERF:-}" ] || same_report "$HOME/both" --hierarchy --no-children -g graph,0,callee --comms tree,shrub
	[ "$(kwork profile -i "$HOME/both" -H -E 3 | grep -c '\[\.\]')" = 3 ]
}

@test "each line of --header is perf's, and a recording has a header too" {
	perf report -i "$HOME/both" --header-only | sed 's/ *$//' >theirs
	kwork profile -i "$HOME/both" --header-only >ours
	run -1 grep -vxFf theirs ours
	for label in hostname 'os release' 'perf version' arch 'nrcpus online' 'total memory' cmdline; do
		grep "^# $label : ." ours
	done
	diff <(cat ours && kwork profile -i "$HOME/both") <(kwork profile -i "$HOME/both" --header)
	kwork profile -i "$HOME/both" -o both.kwork
	run -0 kwork profile -i both.kwork --header-only
	has_line "^# os release : $(uname -r)$"
	has_line '^# cmdline : .*profile -i .*both -o both.kwork$'
	refused 1 'cannot be opened' kwork profile -i absent --header-only
}

@test "the full screen has perf's rows for a list, and says that it is narrowed" {
	share=$(perf report --stdio -i "$HOME/both" --no-children -g none -s dso,symbol 2>/dev/null | awk '$2 == "shrub" && $4 == "twig" { print $1 }')
	open_screen profile --live -i "$HOME/both" --comms shrub -S twig,again
	shows " $share .* shrub .* twig$" ' again$' '^Only: command shrub; functions twig,again\.$'
	is_hidden 'leaf|tree'
	press Enter
	shows 'Callers' "and $share by itself"
}

@test "what cannot be narrowed or nested is refused" {
	refused 2 'hierarchy is for --format table and perf' kwork profile -i "$HOME/both" -H --format csv
	refused 2 'header is for --format table and perf' kwork profile -i "$HOME/both" --header --json
	refused 2 'not for the full screen' kwork profile -i "$HOME/both" -H --live
	refused 2 'leave out --children' kwork profile -i "$HOME/both" -H --children
	refused 2 'name one with -i' kwork profile --header-only -- true
	refused 2 'a recording keeps every sample' kwork profile -i "$HOME/both" --comms tree -o new.kwork
	refused 2 'leaves no sample' kwork profile -i "$HOME/both" -K -U --live
	refused 2 'every sleep is in the kernel' kwork profile --off-cpu -K -- true
	refused 2 'the list is empty' kwork profile -i "$HOME/both" --dsos ,
	refused 2 'paste -sd, names' kwork profile -i "$HOME/both" -S file://names
}
