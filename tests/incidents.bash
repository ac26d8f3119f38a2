# shellcheck shell=bash
# What the tests of `kwork why` share. Each incident is explained RUNS times, and nine in ten of
# those must be right. Its healthy twin is explained a third as often, and must never be wrong.

# shellcheck source=helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

export PROGRAMS=$ROOT/tests/fixtures/python PYTHONDONTWRITEBYTECODE=1
RUNS=${RUNS:-1}

# Usage: why ARGUMENT... The result is in `out`.
why() {
	local window=(-T "$(host_or_guest 2 4)")
	[[ " $* " != *' -- '* && " $* " != *' -i '* ]] || window=()
	kwork why --json -f -o out "${window[@]}" "$@" 2>err >/dev/null || cat err
	jq -r '.findings[] | "\(.kind): \(.text)"' out
}

# Usage: names_cause CHECK ARGUMENT... The check is on the first finding.
names_cause() {
	local run right=0
	for ((run = 0; run < RUNS; run++)); do
		why "${@:2}"
		! check "(.total_ns - total(.budget[]) | is(0)), (.findings[0] | $1)" || right=$((right + 1))
	done
	((RUNS == 1)) || echo "# $right of $RUNS" >&3
	((10 * right >= 9 * RUNS))
}

# Usage: lacks_cause CONDITION ARGUMENT... No finding may meet the condition, except steal time that
# /proc/stat has too: no test can keep a hypervisor from taking it.
lacks_cause() {
	local run before
	for ((run = 0; run < RUNS; run += 3)); do
		before=$(steal_ticks)
		why "${@:2}"
		check "(.total_ns | at_least(1)),
			none(.findings[] | select(.kind != \"steal\" or .lost_ns > $(stolen_ns_since "$before")) | select($1).text)"
	done
}

# Usage: is_healthy ARGUMENT...
is_healthy() {
	lacks_cause true "$@"
}

# Usage: line_of FILE COMMENT. Prints "FILE:LINE".
line_of() {
	echo "$1:$(grep -n "# $2" "$PROGRAMS/$1" | cut -d: -f1)"
}

# Usage: start_server COMMAND... It must print its port. Sets `server` and `port`.
start_server() {
	rm -f port
	background "$@" >port 2>server.log
	server=$!
	eventually [ -s port ]
	port=$(<port)
}

# Usage: start_backend SECONDS. Sets `backend`.
start_backend() {
	start_server /usr/bin/python3 "$PROGRAMS/backend.py" "$1"
	export BACKEND=$port backend=$server
}

has_children() {
	[ "$(wc -w <"/proc/$1/task/$1/children")" = "$2" ]
}

# Usage: start_store WORKERS [OPTION...]. Sets `server` and `port`.
start_store() {
	local workers
	PYTHONPATH=$PROGRAMS background /usr/bin/gunicorn --bind 127.0.0.1:0 --workers "$@" store:app 2>log >/dev/null
	server=$!
	eventually grep -qs 'Listening at' log
	port=$(grep -oE '127.0.0.1:[0-9]+' log | cut -d: -f2)
	eventually has_children "$server" "$1"
	read -ra workers < <(cat "/proc/$server/task/$server/children" && echo)
	started+=("${workers[@]}")
}

# Usage: ask PATH CLIENTS PAUSE. Replaces the clients of `port`, and returns once all are at it.
ask() {
	[ -z "${clients:-}" ] || stop "$clients"
	rm -f answers
	touch answers
	background /usr/bin/python3 "$PROGRAMS/clients.py" "$port" "$@" >>answers 2>clients.log
	clients=$!
	eventually has_lines $((2 * $2)) answers
}

# Usage: stop PID. For one of the processes that the test has started.
stop() {
	kill -KILL "$1"
	wait "$1" 2>/dev/null || true
}
