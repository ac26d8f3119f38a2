#!/usr/bin/env bats
# The links between the README, the changelog and the pages of docs/.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Prints each page as PATH, and each of its headings as PATH#ANCHOR, with the anchors that GitHub makes.
list_targets() {
	LC_ALL=C awk 'FNR == 1 { print FILENAME } /^```/ { in_code = !in_code }
		!in_code && sub(/^#+ /, "") {
			anchor = tolower($0)
			gsub(/[^a-z0-9 _-]/, "", anchor)
			gsub(/ /, "-", anchor)
			print FILENAME "#" anchor
		}' "$@"
}

# Prints the target of each relative link, from the root of the tree.
list_links() {
	grep -oHE '\]\([^):]+\)' "$@" |
		sed -E 's/:\]\(#/#/; s,[^/:]+:\]\(,,; s/\)$//; s,^docs/\.\./,,' | sort -u
}

@test "every link leads to a file or a heading that exists" {
	cd "$ROOT"
	pages=(README.md CHANGELOG.md docs/*.md)
	links=$(list_links "${pages[@]}")
	[[ $links == *docs/why.md#episodes* ]]
	run -1 grep -vxFf <(list_targets "${pages[@]}"; ls LICENSE docs/* packaging/*) <<<"$links"
}

@test "the README's table lists every page" {
	cd "$ROOT"
	diff <(sed -nE '/^## Documentation/,$s/^\| \[.*\]\((docs.*)\) \|.*/\1/p' README.md | sort) <(ls docs/*.md)
}
