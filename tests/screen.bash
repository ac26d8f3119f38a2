# shellcheck shell=bash
# Drives the full screen in a tmux of the test's own.

# shellcheck source=helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

export LC_ALL=C.UTF-8 TZ=UTC

teardown() {
	term kill-server 2>/dev/null || true
	stop_started
	remove_cgroups
	no_races
}

term() {
	tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

# Ends the window and keeps the server. A server that is told to exit still takes the next command,
# which then fails.
close_screen() {
	term set-option -s exit-empty off \; kill-session
}

# Usage: open_shell COLUMNS LINES SCRIPT. The script has kwork as "$1".
open_shell() {
	term new-session -d -x "$1" -y "$2" bash -c "$3; touch ended; sleep 600" - "$KWORK"
}

# Usage: open_screen ARGUMENT... At 80 by 24. Sets $screen to kwork's pid. Its exit status goes to the file `status`.
open_screen() {
	open_shell "${WIDTH:-80}" "${HEIGHT:-24}" "stty -g >before; (echo \$BASHPID >pid; exec env --default-signal $SETTINGS \"\$1\" ${*@Q});
		echo \$? >status; stty -g >after"
	shows 'q quit'
	eventually is_hidden READING
	screen=$(<pid)
}
export SETTINGS='' screen=''

press() {
	term send-keys "$@"
}

capture() {
	term capture-pane -p "$@" | sed 's/ *$//'
}

is_shown() {
	capture | grep -qE -- "$1"
}

# Waits for a line that matches each pattern.
shows() {
	local pattern
	for pattern in "$@"; do
		eventually is_shown "$pattern" || {
			capture
			return 1
		}
	done
}

is_hidden() {
	! is_shown "$1"
}

is_just() {
	capture | cat -s | diff -q wanted - >/dev/null
}

# Waits for the screen on standard input, in which one blank line stands for several.
shows_just() {
	cat >wanted
	eventually is_just || capture | cat -s | diff wanted -
}

# The selected line is the last one in reverse video above the key bar.
is_selected() {
	capture -e | head -n -1 | grep -E '[[;]7m' | tail -n 1 | grep -qE -- "$1"
}

selects() {
	eventually is_selected "$1" || {
		capture -e
		return 1
	}
}

is_given_back() {
	[ "$(term display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" = '0 1 0' ]
}

# Usage: has_ended STATUS. Also checks that the terminal is restored.
has_ended() {
	eventually test -e ended
	[ "$(<status)" = "$1" ]
	eventually is_given_back
	cmp before after
}
