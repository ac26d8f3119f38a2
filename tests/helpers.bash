# shellcheck shell=bash
# What all the bats files share.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
KWORK=$(realpath "${KWORK:-$ROOT/build/kwork}")
export LOAD=$ROOT/build/load FIXTURES=$ROOT/build/fixtures
export TSAN_OPTIONS="log_path=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}.race atexit_sleep_ms=50"
started=()

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	stop_started
	remove_cgroups
	[ -z "${small_disk:-}" ] || umount "$small_disk"
	no_races
}

# ThreadSanitizer reports to files, because a test may kill kwork or ignore its status and stderr.
no_races() {
	! grep -hs '' "$BATS_TEST_TMPDIR".race.*
}

# bats sets these. Without this line, shellcheck would call them unassigned in every file.
status='' output='' stderr='' lines=() stderr_lines=()

kwork() {
	"$KWORK" "$@"
}

# Starts a command that teardown kills. Its pid is in $!.
background() {
	"$@" 3>&- &
	started+=($!)
}

stop_started() {
	local pid
	for pid in "${started[@]}"; do
		kill -KILL "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	started=()
}

# Retries a command for up to a minute.
eventually() {
	local tries
	for ((tries = 0; tries < 1200; tries++)); do
		"$@" && return
		sleep 0.05
	done
	echo "never came true: $*" >&2
	return 1
}

# Usage: gets_cpu PID. Returns once the kernel has accounted more run time to that task.
gets_cpu() {
	eventually has_run_since "$1" "$(<"/proc/$1/schedstat")"
}

# Usage: has_run_since PID SCHEDSTAT
has_run_since() {
	local run_ns
	read -r run_ns _ <"/proc/$1/schedstat"
	((run_ns > ${2%% *}))
}
export -f eventually gets_cpu has_run_since

# Usage: is_blocked PID. Whether one of its threads waits to open a FIFO or to write to a pipe.
is_blocked() {
	grep -qsE 'pipe_write|wait_for_partner|fifo_open' "/proc/$1"/task/*/wchan
}

# Starts kwork with its result going to `out`, and returns once it measures.
start_kwork() {
	rm -f err
	background "$KWORK" "$@" >out 2>err
	measuring=$!
	eventually grep -qs '^Measuring' err
}

# Ends that kwork with a signal, by default INT, and returns its exit status.
stop_kwork() {
	kill "-${1:-INT}" "$measuring"
	wait "$measuring"
}

# Makes that kwork print its totals so far, as one more line of JSON in `out`.
read_kwork() {
	local count
	count=$(wc -l <out)
	kill -USR1 "$measuring"
	eventually has_lines $((count + 1)) out
}

has_lines() {
	[ "$(wc -l <"$2")" -ge "$1" ]
}

# Usage: check [JQ-OPTION...] PROGRAM. Reads `out`; see helpers.jq.
# jq runs nothing after a selector that matches nothing. So each assertion in the program gets a
# number, which it logs when it runs, and the check fails unless all were logged.
check() {
	local rest=${!#} program='' assertions=() log number
	local last_assertion='^(.*[^a-z_."]|)(is|within|at_least|near|each|none)\((.*)$'
	while [[ $rest =~ $last_assertion ]]; do
		program="${BASH_REMATCH[2]}(${#assertions[@]}; ${BASH_REMATCH[3]}$program"
		assertions+=("${BASH_REMATCH[2]}(${BASH_REMATCH[3]}")
		rest=${BASH_REMATCH[1]}
	done
	[ -s out ] || { echo 'there is no output to check' && return 1; }
	log=$(jq -L "$ROOT/tests" "${@:1:$#-1}" "include \"helpers\"; [$rest$program] | not_empty(\"the check\") | empty" out 2>&1 || echo failed)
	if grep -v '^\["DEBUG:",' <<<"$log" | grep .; then return 1; fi
	for number in "${!assertions[@]}"; do
		[[ $log == *"[\"DEBUG:\",$number]"* ]] || { echo "nothing reached: ${assertions[number]}" && return 1; }
	done
}

# Usage: refused STATUS PATTERN COMMAND... The command must exit with STATUS, print nothing to stdout,
# and print one or two lines that match PATTERN to stderr.
refused() {
	run --separate-stderr "${@:3}"
	echo "status $status: $stderr$output"
	[ "$status" = "$1" ]
	[ -z "$output" ]
	[ "${#stderr_lines[@]}" -le 2 ]
	[[ $stderr =~ $2 ]]
}

# The pattern must match a line of the last `run`.
has_line() {
	printf '%s\n' "${lines[@]}" | grep -E -- "$1" || {
		echo "no line matches $1 in: $output"
		return 1
	}
}

# Usage: with_btf FILE ARGUMENT... Runs kwork with FILE mounted over the kernel's BTF.
with_btf() {
	unshare --mount sh -c "mount --bind $1 /sys/kernel/btf/vmlinux && exec $KWORK ${*:2}"
}

# Usage: host_or_guest HOST GUEST. Prints the first value on the host, and the second in an emulated guest.
host_or_guest() {
	if [ -z "${KWORK_GUEST:-}" ]; then echo "$1"; else echo "$2"; fi
}

# Usage: spinner NAME CPU [WRAPPER...]. Returns once it spins under that name, with its pid in $!.
spinner() {
	background "${@:3}" taskset -c "$2" "$LOAD" named "$1" 600000
	eventually grep -qsx "$1" "/proc/$!/comm"
}

# Makes $cgroup, and `inner` below it.
make_cgroups() {
	cgroup=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/self/mounts)/kwork-test-$$
	mkdir -p "$cgroup/inner"
}

remove_cgroups() {
	[ -z "${cgroup:-}" ] || eventually rmdir "$cgroup/inner" "$cgroup"
}

# Usage: make_small_disk SIZE. Mounts a tmpfs at `disk` until the test ends.
make_small_disk() {
	mkdir disk
	mount -t tmpfs -o "size=$1" small disk
	small_disk=$PWD/disk
}

fill_disk() {
	cat /dev/zero >>"${1:-disk}/filler" 2>/dev/null || true
}

# Usage: has_windows COUNT FILE...
has_windows() {
	[ "$(zcat "${@:2}" 2>/dev/null | grep -c '"type":"window"')" -ge "$1" ]
}

# Prints the kernel's count of NET_RX on all CPUs.
net_rx() {
	awk '$1 == "NET_RX:" { for (i = 2; i <= NF; i++) sum += $i; printf "%.0f\n", sum }' /proc/softirqs
}

# Usage: steal_ticks [CPU]. Prints the kernel's steal time for that CPU, or for all, in units of 10 ms.
steal_ticks() {
	awk -v name="cpu${1:-}" '$1 == name { print $9 }' /proc/stat
}

# Usage: stolen_ns_since TICKS [CPU]. Prints the most that the hypervisor can have taken since that reading.
stolen_ns_since() {
	echo $((($(steal_ticks "${2:-}") - $1 + 1) * 10000000))
}

# Usage: refresh_stats COUNT. Runs the work function refresh_vm_stats COUNT times on every CPU. It changes no setting.
refresh_stats() {
	local left
	for ((left = $1; left > 0; left--)); do
		echo 1 >/proc/sys/vm/stat_refresh
	done
}
export -f refresh_stats

# Usage: without_sections PROGRAM COPY. Zeroes e_shoff, e_shnum and e_shstrndx.
without_sections() {
	cp "$1" "$2"
	dd if=/dev/zero of="$2" bs=1 seek=40 count=8 conv=notrunc 2>/dev/null
	dd if=/dev/zero of="$2" bs=1 seek=60 count=4 conv=notrunc 2>/dev/null
}
