# shellcheck shell=bash
# What the tests of both pages do around each test. A file's setup_file must call start_browser.

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../browser.bash"

teardown_file() {
	stop_browser
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

teardown() {
	no_errors
}
