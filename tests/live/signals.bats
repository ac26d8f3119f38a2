#!/usr/bin/env bats
# The signals that end a run, whatever kwork is waiting for.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Creates a full FIFO, which descriptor 7 keeps open.
make_full_pipe() {
	mkfifo "$1"
	exec 7<>"$1"
	head -c 65536 /dev/zero >&7
}

has_no_pending_signal() {
	! grep -qs '^ShdPnd:.*[1-9a-f][0-9a-f]*$' "/proc/$1/status"
}

# bats test_tags=threaded
@test "INT, TERM and HUP each end the window and print the result" {
	for signal in INT TERM HUP; do
		start_kwork report --json
		stop_kwork "$signal"
		check -s 'length | is(1)'
		[ "$(wc -l <err)" = 1 ]
	done
}

@test "two signals at once, as timeout(1) sends them, are one" {
	start_kwork report --json
	for signal in STOP TERM INT; do
		kill "-$signal" "$measuring"
	done
	stop_kwork CONT
	check 'window | at_least(1)'
}

# bats test_tags=threaded,slow
@test "with a slow, stalled or absent reader, a signal still ends kwork, which says what was not written" {
	mkfifo slow unopened
	make_full_pipe unread
	background bash -c 'while read -r -N 100 _; do sleep 0.1; done <slow'
	background "$KWORK" timehist --min 0 -o slow 2>slow.err
	background "$KWORK" timehist --min 0 -- sh -c 'trap "" TERM; echo $$ >pid; exec sleep 600' >unread 2>unread.err
	background "$KWORK" record -o - >unread 2>unread
	background "$KWORK" top -o unopened 2>unopened.err
	eventually grep -qs '^Measuring' slow.err
	eventually test -s pid
	"$LOAD" udp 20000
	for pid in "${started[@]:1}"; do
		eventually is_blocked "$pid"
	done
	kill "${started[@]:1}"
	for pid in "${started[@]:1}"; do
		wait "$pid" || [ $? = 1 ]
	done
	[ "$(grep -lE 'gave up 5 s after the signal: the output is too slow.* from [0-9:.]{12}(Z|[-+][0-9:]{5}) on is lost' ./*.err | wc -l)" = 3 ]
	eventually sh -c "! grep -qs '^State:.[RS]' /proc/$(cat pid)/status"
}

# bats test_tags=slow
@test "a slow unload of the BPF programs does not turn a complete result into a failure" {
	for command in 'report --json' 'serve --listen 127.0.0.1:0'; do
		# shellcheck disable=SC2086
		background "$KWORK" $command >>out 2>"${command%% *}.err"
		eventually grep -qs '^Measuring' "${command%% *}.err"
	done
	background strace -f -o calls -p "${started[*]}" -P anon_inode:bpf_link -e trace=close -e inject=close:delay_enter=7s 2>strace.err
	eventually has_lines 2 strace.err
	kill "${started[@]:0:2}"
	wait "${started[0]}"
	wait "${started[1]}"
	[ "$(grep -c 'close(' calls)" = 2 ]
	[ "$(cat report.err serve.err | wc -l)" = 2 ]
	check 'window | at_least(1)'
}

@test "a second INT or TERM ends kwork at once, and a second HUP does not" {
	make_full_pipe unread
	for signals in 'INT INT 130' 'TERM TERM 143' 'INT TERM 143' 'HUP HUP 0'; do
		read -r first second wanted <<<"$signals"
		background "$KWORK" report -I 10ms >unread 2>err
		eventually is_blocked $!
		kill "-$first" $!
		eventually has_no_pending_signal $!
		sleep 0.2 # signals within 80 ms count as one
		kill "-$second" $!
		[ "$wanted" != 0 ] || { eventually has_no_pending_signal $! && head -c 65536 <&7 >/dev/null; }
		wait $! && found=0 || found=$?
		[ "$found" = "$wanted" ]
	done
}

# bats test_tags=threaded,slow
@test "after a signal, a stalled debuginfod server costs the symbol names but not the profile" {
	[ -z "${KWORK_GUEST:-}" ] || skip "a guest has no client for debuginfod"
	background python3 -c 'import socket, time
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
time.sleep(60)' >port
	eventually test -s port
	strip -o nameless "$LOAD"
	DEBUGINFOD_URLS=http://127.0.0.1:$(cat port) DEBUGINFOD_CACHE_PATH=$PWD/cache \
		start_kwork profile --debuginfod --json -- sh -c './nameless shares 200; touch spun; exec sleep 600'
	eventually test -e spun
	stop_kwork TERM || [ $? = 143 ]
	check '(.lost.files | at_least(1)), (samples(.leaf.name | startswith("nameless+0x")) | at_least(100))'
}

@test "under nohup, record and serve and the command outlive HUP" {
	background nohup "$KWORK" record -I 20ms -- sh -c 'echo $$ >pid; exec sleep 600' >/dev/null 2>record.err
	background nohup "$KWORK" serve --listen 127.0.0.1:0 >/dev/null 2>serve.err
	eventually test -s pid
	eventually grep -qs '^Measuring' serve.err
	kill -HUP "${started[@]}" "$(cat pid)"
	eventually has_windows $(($(zcat out.kwork | grep -c '"window"') + 10)) out.kwork
	curl -sf --noproxy '*' "$(grep -o 'http.*' serve.err)" | grep -q '^kwork_'
	kill "${started[@]}"
	wait "${started[0]}" || [ $? = 143 ]
	wait "${started[1]}"
	grep Wrote record.err
}

@test "a thread that cannot be started is reported with its real cause" {
	refused 1 'cannot start a thread.*add --fork' unshare --pid "$KWORK" top -T 1
	refused 1 'cannot start a thread.*add --fork' unshare --pid "$KWORK" serve --listen 127.0.0.1:0
	refused 1 'cannot start a thread.*temporarily unavailable.*pids.max' \
		strace -o /dev/null -e 'trace=clone,clone3' -e 'inject=clone,clone3:error=EAGAIN' "$KWORK" top -T 1
}
