#!/usr/bin/env bats
# The default layout of `profile -g`, and names that are shortened to fit.

source "$BATS_TEST_DIRNAME/perf.bash"
source "$BATS_TEST_DIRNAME/../screen.bash"

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	record_tree tree -g
	record -g -e page-faults:u -c 1 -m 8M -o templates -- "$FIXTURES/templates"
}

# The lines of the tree, from the one below its titles.
tree_of() {
	awk '/Hot paths/ { inside = 1 } /Overhead/ { inside = 0 } inside && !/^#/'
}

# Usage: fits COLUMNS LINES FILE
fits() {
	cat "$3"
	[ "$(wc -L <"$3")" -le "$1" ]
	[ "$(wc -l <"$3")" -le "$2" ]
}

@test "the tree has the faults that the program makes on each path, with no _start and no recursion" {
	total=$(perf script -i "$HOME/tree" -F comm | wc -l)
	kwork profile -i "$HOME/tree" -g >out
	tree_of <out >ours
	[ "$(head -n 2 ours | cut -c 23- | xargs)" = 'tree: root' ]
	# The counts follow from tree.c. The 7 of each call of rare() are under the threshold.
	awk -F: -v total="$total" '{ printf "%9.2f%%  %8s  %s\n", 100 * $1 / total, $2 ? sprintf("%.2f%%", 100 * $2 / total) : "", $3 }' <<-'EOF' | diff - <(tail -n +3 ours)
		1507:41:|- trunk
		1040:0:|  |- bough
		800:100:|  |  |- twig
		700:700:|  |  |  leaf
		233:233:|  |  `- leaf
		297:37:|  |- twig
		260:260:|  |  leaf
		122:18:|  `- again
		104:13:|     twig
		91:91:|     leaf
		228:0:`- bough
		171:21:   |- twig
		150:150:   |  leaf
		50:50:   `- leaf
	EOF
	grep '^# Left out: paths under 0.5%' out
	diff <(perf report --stdio -i "$HOME/tree" --no-children -g none 2>/dev/null | flatten) <(sed -n '/Overhead/,$p' out | flatten)
}

@test "-S leaves the paths through a function, however light they are" {
	kwork profile -i "$HOME/tree" -g -S rare | tree_of >ours
	share=$(perf report --stdio -i "$HOME/tree" --children -g none 2>/dev/null | awk '$NF == "rare" { print $1 }')
	head -n 1 ours | grep " $share  *tree:$"
	[ "$(grep -c ' rare$' ours)" = 3 ]
	run -1 grep -E 'twig|again' ours
}

@test "512 deep paths of templates fit two screens, with the hot one first and its functions' own names" {
	kwork profile -i "$HOME/templates" -g caller >whole
	[ "$(wc -l <whole)" -gt 1000 ]
	[ "$(wc -L <whole)" -gt 300 ]
	kwork profile -i "$HOME/templates" -g >out
	fits 120 100 out
	share=$(perf report --stdio -i "$HOME/templates" --no-children -g none 2>/dev/null | awk '/::rehash$/ { print $1 }')
	tree_of <out | grep -m 1 -E '%.*%.*store::' | grep -E "^ +$share +$share .* store::table<>::rehash( |$)"
	grep -E '^# Left out: paths under [1-9].*%' out
	run -1 grep -E '\b_start\b|__libc_start' < <(tree_of <out)
}

@test "on a terminal, the hot paths and the flat table fit its width" {
	for flags in -g '' -H; do
		open_shell 80 200 "\"\$1\" profile -i $HOME/templates $flags"
		eventually test -e ended
		capture -J | grep . >out
		fits 80 100 out
		grep ' store::table<.*>::rehash$' out
		close_screen
		rm ended
	done
}

@test "the full screen shortens names too, and a shortened name selects its function" {
	open_screen profile --live -i "$HOME/templates"
	shows 'store::table<std::map<> >::rehash$'
	kwork profile -i "$HOME/templates" --format csv -S 'store::table<std::map<> >::rehash,store::table<>::probe' >out
	[ "$(wc -l <out)" = 3 ]
}

@test "every format for programs, and perf's layout, has whole names" {
	name=$(nm -C "$FIXTURES/templates" | sed -n 's/^[^ ]* . \(.*::rehash\)(.*/\1/p')
	[ ${#name} -gt 200 ]
	for flags in '--format '{perf,csv,json,folded,html} '--field-separator ;' '-g caller' '-g --children' '-g --no-children' '-g -E 5' '-g --percent-limit 0' '-g --format perf' -G; do
		# shellcheck disable=SC2086
		kwork profile -i "$HOME/templates" $flags | sed 's/\\u003c/</g' >out
		grep -qF "$name" out
	done
	kwork profile -i "$HOME/templates" --format pprof | zcat | grep -aqF "$name"
	kwork profile -i "$HOME/templates" -S "$name,main" --format csv | grep -qF "$name"
}
