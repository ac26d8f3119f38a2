#!/usr/bin/env bats
# `kwork why` on small loads. tests/incidents has those of real programs.

source "$BATS_TEST_DIRNAME/../incidents.bash"
source "$BATS_TEST_DIRNAME/../screen.bash"

# Starts `service` beside `hog`, on CPU 1.
start_pair() {
	spinner hog 1
	hog=$!
	spinner service 1
	service=$!
}

# Runs the line after "More:" of each finding in `out`, for a shorter time.
follow_advice() {
	local line
	while read -r line; do
		echo "$line"
		PATH=$(dirname "$KWORK"):$PATH sh -c "${line/-T 5/-T 0.2}" >advice </dev/null
		[ -s advice ]
	done < <(jq -r '(.findings + .also)[].next | ltrimstr("sudo ")' out)
	[ -s advice ]
}

# bats test_tags=sanitized,threaded
@test "why blames a hog by the scheduler's own count, on one screen, and its next command works" {
	start_pair
	read -r _ before _ <"/proc/$service/schedstat"
	since=$EPOCHREALTIME
	why -p $service -T 1
	read -r _ after _ <"/proc/$service/schedstat"
	check --argjson hog $hog --argjson share "$(jq -n "($after - $before) / 1e9 / ($EPOCHREALTIME - $since)")" '
		(.type | is("why")), (total(.budget[]) / window | near(1; 1)), (.budget.waiting_ns / window | near($share; 20)),
		(.findings[0] | (.kind | is("runqueue")), (.culprit.pid | is($hog)), (.place.name | is("burn")), (.worst.ns | at_least(1e5))),
		(.ruled_out | map(.kind) | contains(["disk", "memory"]) | is(true))'
	follow_advice
	run -0 kwork why -p $service -T 0.3
	has_line "^1\\. .* waiting for a CPU"
	has_line "^   Kept off the CPU by hog:$hog"
	((${#lines[@]} <= 22 && $(wc -L <<<"$output") <= 80))
}

@test "why says that waits are too short to blame, and its next command finds their culprit" {
	background taskset -c 1 "$LOAD" ping-pong
	eventually grep -qs ping-pong "/proc/$!/comm"
	why -t $! -T 1
	check '.findings | map(select(.kind == "runqueue"))[0] | (.text | test("waits under 100 us, too short to blame") | is(true))'
	read -ra next < <(jq -r '.findings[] | select(.kind == "runqueue").next | sub("^(sudo )?kwork "; "")' out)
	kwork "${next[@]}" -T 0.2 --json >out
	check 'blamed(.name == "ping-pong") | at_least(50)'
}

# Each of these reads a byte from the FIFO of its own name, and passes it on.
start_relays() {
	local name before=$1
	mkfifo "$@"
	for name in "${@:2}"; do
		background bash -c 'echo -n $1 >/proc/self/comm; exec 5<>$1 6<>$2; while read -ru 5; do echo >&6; done' - "$name" "$before"
		eventually grep -qsx "$name" /proc/$!/comm
		before=$name
	done
}

# bats test_tags=full
@test "why reads user stacks only of the target, and of its wakers up to three steps away" {
	start_relays sink target first second third fourth
	target=${started[0]}
	background sh -c 'exec cat <>sink >/dev/null'
	background bash -c 'mkfifo never; exec 5<>never 6<>fourth; while echo >&6; do read -ru 5 -t 0.05; done'
	spinner bystander 1 nice
	kwork why -p "$target" -T "$(host_or_guest 1.5 5)" -o why.kwork --json >out
	check '.findings[0] | (.kind | is("pipe")), ([.chain[].name] | is(["first", "second", "third"])), (.chain_end | is("limit"))'
	zcat why.kwork >out
	check -s '[.[] | select(.type == "window") | .profile.frames as $frames | stacks
		| select(any($frames[.frames[]]; .object and (.kernel | not))).comm] | unique | is(["first", "second", "target", "third"])'
	check -s '[.[] | select(.type == "window") | stacks | select(.comm == "third" and .state == "asleep" and .kind).leaf.kernel] | each(is(true))'
	why -i why.kwork -p "$target"
	check '[.findings[0].chain[].name] | is(["first", "second", "third"])'
}

@test "a client that waits on a Unix socket is blocked, and a server that waits on one is idle" {
	background /usr/bin/python3 -c 'import socket, threading
listener, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
listener.bind("socket")
listener.listen()
client.connect("socket")
def read(end): end.recv(1)
pair = socket.socketpair()
for end in listener.accept()[0], pair[0]: threading.Thread(target=read, args=(end,)).start()
def ask(): print(flush=True); client.recv(1)
ask()' >ready
	eventually [ -s ready ]
	why -p $! -T 0.5
	check '[.findings[] | .kind, .place.name] | is(["pipe", "ask"])'
}

@test "a connection is its server's even if the listener's backlog is 0, over IPv4 and IPv6" {
	background /usr/bin/python3 -c 'import socket, threading
ends = []
def connect(family, host, client_host):
    listener = socket.create_server((host, 0), family=family, backlog=0, dualstack_ipv6=":ffff:" in host)
    ends.append(("client", socket.create_connection((client_host, listener.getsockname()[1]))))
    ends.append(("server", listener.accept()[0]))
connect(socket.AF_INET, "127.0.0.1", "127.0.0.1")
connect(socket.AF_INET6, "::1", "::1")
connect(socket.AF_INET6, "::ffff:127.0.0.1", "127.0.0.1")
def read(name, end):
    with open("/proc/thread-self/comm", "w") as comm: comm.write(name)
    end.recv(1)
for end in ends: threading.Thread(target=read, args=end).start()
print(flush=True)' >ready
	eventually [ -s ready ]
	kwork offcpu -p $! -T 0.3 --json >out
	check '[.sleeps[] | select(.kind == "network") | "\(.comm) \(.resource)"] | sort
		| is([("client null", "server server_socket") as $row | range(3) | $row])'
}

@test "the next command never loses its target, whatever the program's name" {
	ln -s "$(type -P sleep)" "9$$"
	why -- "./9$$" 0.2
	check --arg name "9$$" '.findings[0].next | contains("-p \u0027\($name)*\u0027") | is(true)'
	follow_advice
}

# bats test_tags=sanitized,slow
@test "why takes a thread, a cgroup and a process's descendants, and reads no user stack without a target" {
	make_cgroups
	start_pair
	echo $service >"${cgroup:?}/inner/cgroup.procs"
	for target in "-t $service" "--cgroup $cgroup"; do
		# shellcheck disable=SC2086
		why $target -T 0.5
		check --argjson hog $hog '(.threads | is(1)), (.findings[0].culprit.pid | is($hog))'
		follow_advice
	done
	kwork why -T 0.5 -o machine.kwork --json >out
	check '(.subject | is("machine")), ([.findings[0, 1].victim.name] | sort | is(["hog", "service"]))'
	zcat machine.kwork >out
	check -s '[.[] | select(.type == "window").profile] | (total(.[].stacks[].samples[0]) | at_least(20)), none(.[].frames[] | select(.object and (.kernel | not)))'
	why -p $$ -T 0.5
	check '(.processes | at_least(3)), (.findings[0].kind | is("cpu")), (.findings[0].next | test(" --tree ") | is(true))'
}

@test "a server that waits for a request is idle, and a client that waits for the answer is not" {
	start_server /usr/bin/python3 -c '
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
client = server.accept()[0]
while client.recv(1): open("asked", "w")'
	background /usr/bin/python3 -c 'import socket, sys; s = socket.create_connection(("127.0.0.1", sys.argv[1])); s.send(b"?"); s.recv(1)' "$port"
	client=$!
	eventually [ -e asked ]
	run -0 kwork why -p "$server" -T 0.3
	has_line 'nothing is holding it up'
	has_line 'idle 100%'
	why -p $client -T 0.3
	check '.findings[0] | (.kind | is("network")), (.chain_end | is("open_sleep"))'
}

# bats test_tags=sanitized
@test "a command's recording gives the same as measuring it, and no output but a table has its arguments" {
	local command=(sh -c "./spin$$ spin 300; ./nap$$ 0.15 # secret")
	ln -s "$LOAD" spin$$
	ln -s "$(type -P sleep)" nap$$
	why -- "${command[@]}"
	run -1 grep secret out
	follow_advice
	mv out live
	kwork record --full -o 'a b.kwork' -- "${command[@]}"
	why -i 'a b.kwork'
	follow_advice
	cat live >>out
	check --arg id $$ '(.subject | is("command")), (total(.budget[]) / window | near(1; 20)),
		([.findings[] | [.kind, .victim.name]] | map(select(.[0] != "runqueue"))[:2] | is([["cpu", "spin" + $id], ["timer", "nap" + $id]])),
		(first(.findings[] | select(.kind == "cpu")).lost_ns | near(3e8; 15))'
}

# bats test_tags=sanitized
@test "y explains the selected row, and leaves other tasks out of the screen's totals" {
	start_pair
	open_screen top -p $service
	shows service
	press y
	shows 'Why is it slow' "^service:$service, 1 process" "Kept off the CPU by hog:$hog" "More: .*kwork blame -t $service"
	press Escape Enter
	shows 'Who held the CPU' "hog:$hog"
	press Escape t
	shows 'Totals of' service
	is_hidden hog
	press q
	has_ended 0
}
