# shellcheck shell=bash
# What the tests of perf.data share. $PERF is the perf that records, and is the oracle.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# The build-id cache is in the home directory.
export HOME=$BATS_FILE_TMPDIR

perf() {
	"$ROOT/tests/bench/with-tracefs" "${PERF:-perf}" "$@"
}

# Its thread for BPF events would add a second to each run.
record() {
	perf record -q --no-bpf-event "$@"
}

# Puts its row in front of each line of a graph, so that ties can be sorted away. perf 6.1 reads
# memory that it has not set for `[...]`, and may call that inlined.
flatten() {
	awk '/^#/ || /^[ |]*$/ { next }
		/^ *[0-9.]+%.*  / && !/--/ { sub(/ +- +- *$/, ""); $1 = $1; row = $0; print; next }
		{ gsub(/\|/, " "); sub(/( \(inlined\))? *$/, ""); print row " : " $0 }' | sort
}

# Usage: same_report FILE FLAG...
same_report() {
	perf report --stdio -i "$@" 2>/dev/null | flatten >theirs
	kwork profile --format perf -i "$@" | flatten >ours
	[ -s theirs ]
	diff theirs ours || {
		echo "with: $*"
		return 1
	}
}

# Usage: record_tree FILE [FLAG...]. One sample for each fault of a known call tree.
# The ring holds the whole run, so that nothing is lost however late perf reads it.
record_tree() {
	record -e page-faults:u -c 1 -m 4M -o "$@" -- "$FIXTURES/tree"
}

# Runs kwork with no privilege, on files that anyone may read. The cache has links to
# the system's own, which stay as they are.
as_nobody() {
	cp "$KWORK" ./kwork
	find "$BATS_RUN_TMPDIR" \( -type d -o -type f -links 1 \) -exec chmod a+rX {} +
	setpriv --reuid=65534 --regid=65534 --clear-groups ./kwork "$@"
}

# Usage: rewrite FILE OLD NEW. Replaces text in a perf.data with other text of the same length.
rewrite() {
	[ ${#2} = ${#3} ]
	grep -qaF "$2" "$1"
	LC_ALL=C sed -i "s|$2|$3|g" "$1"
}
