#!/usr/bin/env bats
# The examples that build, install and test, in the checkout itself. These take minutes.

source "$BATS_TEST_DIRNAME/../examples.bash"

@test "every example of the checkout runs" {
	examples_for checkout
	((${#examples[@]} >= 5))
	cd "$ROOT"
	for example in "${examples[@]}"; do
		echo "$example"
		# CI runs this one. Running it here would recurse.
		if [ "$example" = 'make deps test' ]; then
			grep -x "$example" .ci/run
			continue
		fi
		env -i PATH="${PATH#"$BATS_LIBEXEC":}" PREFIX="$BATS_TEST_TMPDIR/prefix" bash -c "$example" </dev/null >"$BATS_TEST_TMPDIR/out" 3>&-
		# tests/vm/boot reports a failure in its output, not in its status.
		run -1 grep '^not ok' "$BATS_TEST_TMPDIR/out"
	done
	"$BATS_TEST_TMPDIR/prefix/bin/kwork" --version
}
