#!/usr/bin/env bats
# Our pprof files, read by Go's pprof.

source "$BATS_TEST_DIRNAME/../helpers.bash"

pprof() {
	"$ROOT/build/known-profile" pprof >known.pb.gz
	run -0 "$ROOT/build/peers/pprof" -symbolize=none "$@" known.pb.gz
}

@test "pprof finds each function's own and total time" {
	pprof -top
	has_line '^Type: cpu-clock$'
	has_line '^Duration: 1s, Total samples = 1000ms'
	has_line '^ +800ms +80.00% +80.00% +800ms +80.00% +spin$'
	has_line '^ +0 +0% +100% +480ms +48.00% +sixty$'
	has_line '^0.7% of the samples: 7 samples found the table of stacks full'
}

@test "pprof finds the second event, and the labels" {
	pprof -top -sample_index=page-faults
	has_line '^ +10 +25.00% .* spin$'
	pprof -top -tagfocus=context=softirq:NET_RX
	has_line '^Showing nodes accounting for 150ms'
}

@test "pprof keeps the labels of CPU 0 and of the idle task, among all the others" {
	"$ROOT/build/known-profile" json | jq -c '.profile.keys = ["thread", "cpu", "cgroup", "context"]
		| .profile.stacks[] += { cpu: 1, pid: 7, tid: 7, host: "db1", cgroup: "/" } | .profile.stacks[0] += { cpu: 0, pid: 0, tid: 0 }' >known
	kwork profile -i known -s cpu,pid,tid,cgroup,context,host -o known.pb.gz
	for focus in cpu=0=480 pid=0=480 tid=0=480 cpu=1=520; do
		run -0 "$ROOT/build/peers/pprof" -symbolize=none -top -tagfocus="${focus%=*}" known.pb.gz
		has_line "^Showing nodes accounting for ${focus##*=}ms"
	done
}
