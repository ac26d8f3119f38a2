#!/usr/bin/env bats
# SIGUSR1, child commands, outputs, and the errors when kwork cannot run.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=sanitized,threaded
@test "SIGUSR1 prints the result so far, and measuring continues" {
	start_kwork report --json
	"$LOAD" udp 1000
	read_kwork
	"$LOAD" udp 1000
	stop_kwork
	check -s '(map(.start_ns) | unique | length | is(1)), (.[0] | runs("NET_RX") | within(1000; 1100)),
		(.[1] | runs("NET_RX") | within(2000; 2200))'
}

@test "-T 1.2 -I 400ms gives three windows" {
	kwork latency -T 1.2 -I 400ms --json >out
	check -s '(length | is(3)), (.[2].end_ns - .[0].start_ns | at_least(1.2e9))'
}

@test "the exit status is the command's" {
	run -7 kwork top -- sh -c 'exit 7'
	run -143 kwork top -- sh -c 'kill $$'
	run -127 --separate-stderr kwork top -- /no/such/program
	[[ $stderr == *"cannot run /no/such/program: No such file"* ]]
}

@test "a command that outlasts -T is terminated" {
	kwork top -T 0.3 -- sh -c 'echo $$ >pid; exec sleep 600' >out
	run -1 kill -0 "$(cat pid)"
}

@test "a command's stdout goes to stderr when the format is machine-readable" {
	run -0 --separate-stderr kwork report --json -- echo from the command
	[[ $stderr == *"from the command"* && ${#lines[@]} == 1 ]]
	run -0 --separate-stderr kwork report -- echo from the command
	has_line '^from the command$'
}

@test "a closed pipe ends kwork quietly" {
	run -0 --separate-stderr bash -o pipefail -c "$KWORK top -I 50ms | head -n 1"
	[[ ${#stderr_lines[@]} == 1 && $stderr == Measuring* ]]
	run -0 bash -o pipefail -c "$KWORK top | true"
}

# bats test_tags=sanitized
@test "-o picks the format by the file's extension" {
	kwork report -T 0.1 -o result.csv
	kwork report -T 0.1 -o result.JSON
	kwork report -T 0.1 -o other.csv --format perf
	grep -q '^start_ns,end_ns,.*,self_ns,' result.csv
	jq -e '.schema == 1 and .type == "window"' result.JSON
	grep -q 'Kwork Name' other.csv
}

@test "an output that cannot be written is an error" {
	refused 1 'cannot write /no/such/file.csv: No such file' kwork top -T 60 -o /no/such/file.csv
	refused 1 'cannot write /dev/full: No space left' kwork top -T 0.1 -o /dev/full
}

# bats test_tags=sanitized
@test "the default tables fit in 80 columns and have no colour in a pipe" {
	for command in top report latency; do
		kwork "$command" -n '[nN]ET_RX' -- "$LOAD" udp 1000 >out
		grep -E ' softirq +NET_RX$' out
		run -1 grep -E $'.{81}|\033' out
	done
}

# bats test_tags=sanitized
@test "a name that matches nothing gets suggestions, not an empty table" {
	run -0 --separate-stderr kwork report -n NETRX -- "$LOAD" udp 10
	[[ $stderr == *"No name matches 'NETRX'"*"nearest: NET_RX"* && $output != *COUNT* ]]
	run -0 --separate-stderr kwork report -n irq_poll -T 0.05
	[[ $stderr == *"No softirq that matches 'irq_poll' ran"* ]]
}

@test "a task that sleeps throughout gets an explanation, not an empty table" {
	background sleep 600
	eventually grep -qs '^[0-9]* (sleep) S' "/proc/$!/stat"
	run -0 --separate-stderr kwork latency -p $! -T 0.1
	[[ $stderr == *"None of the chosen tasks waited"* && $output != *COUNT* ]]
}

@test "a hostile task name is escaped in every format" {
	for format in table perf csv json; do
		kwork top -E 0 --format "$format" -- "$LOAD" named $'=a,"\033[2J\n\xff' 20 >out
		run -1 env LC_ALL=C grep $'[\033\xff]' out
		grep -E '\\+x1b\[2J\\+x0a\\+xff' out
	done
}

@test "without privilege kwork names the fix, and leaves the output file alone" {
	echo precious >kept.csv
	refused 1 'no privilege to load BPF.*CAP_BPF' \
		setpriv --bounding-set=-all --inh-caps=-all "$KWORK" top -T 1 -o kept.csv
	[ "$(cat kept.csv)" = precious ]
	refused 1 'run as root, or: setcap cap_bpf,cap_perfmon' \
		setpriv --reuid=65534 /proc/self/fd/9 top -T 1 9<"$KWORK"
}

@test "without BTF kwork names the fix" {
	refused 1 'BTF.*CONFIG_DEBUG_INFO_BTF' with_btf /dev/null top -T 1
}

@test "a missing tracepoint is named, and the other classes still work" {
	LC_ALL=C sed 's/btf_trace_workqueue_execute_start/btf_trace_workqueue_execute_stArt/' \
		/sys/kernel/btf/vmlinux >btf
	refused 1 'no workqueue_execute_start tracepoint; choose other classes with -k' \
		with_btf btf report -T 1
	with_btf btf report -k softirq --json -- "$LOAD" udp 10 >out
	check 'runs("NET_RX") | at_least(10)'
}

@test "options accept spaces, any case and spelled-out units" {
	kwork report -C '0, 1-1' -k IRQ,SoftIRQ -T '0.05 sec' --json >out
	check '([.cpus[].cpu] | is([0, 1])), (.measured.runtime | is(["irq", "softirq"]))'
	start_kwork report -T 90sec
	grep 'Measuring for 90.0 s' err
}
