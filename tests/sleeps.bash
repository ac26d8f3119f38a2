# shellcheck shell=bash
# A file with sleeps whose numbers are fixed.

# Usage: make_sleeps_file [SCALE]. Two seconds. A worker's second lock spans the edge between them.
make_sleeps_file() {
	jq -nc --argjson scale "${1:-1}" '
		def task($tid; $comm): { tid: $tid, pid: ($tid / 10 | floor * 10), comm: $comm, process: $comm, cgroup: "/\($tid / 10 | floor)" };
		def sleep($kind; $call; $count; $total; $start): { kind: $kind, call: $call, idle: false, count: $count, total_ns: $total,
			max_ns: ($total / $count), max_start_ns: $start };
		def by($tid; $comm): { waker_class: "task", waker: $comm, waker_tid: $tid, waker_pid: ($tid / 10 | floor * 10), waker_process: $comm };
		task(11; "worker") as $worker | task(20; "a,\u001b") as $server | range(2) as $s | (($s + 1) * 1e9) as $start
		| (2e8 * $scale) as $network
		| { schema: 1, type: "window", host: "db1", time: "2026-01-31T12:00:0\($s)Z", start_ns: $start, end_ns: ($start + 1e9),
		measured: { runtime: ["sched"], sleeps: true, cgroups: true }, lost: {},
		cpus: [{ cpu: 0, task_ns: (5e8 - $network), softirq_ns: 0, irq_ns: 0, idle_ns: (5e8 + $network) }],
		tasks: [$worker + { runtime_ns: (5e8 - $network), slices: 5, lifetime_ns: 1e9, interrupted_ns: 0, wait_ns: 1e8, asleep_ns: (4e8 + $network) },
			$server + { runtime_ns: 0, slices: 0, lifetime_ns: 1e9, interrupted_ns: 0, wait_ns: 0, asleep_ns: 1e9 } | .cpu_ns = .runtime_ns],
		sleeps: [$worker + sleep("network"; "recvfrom"; 4; $network; $start) + by(20; "a,\u001b"),
			$worker + if $s == 0 then sleep("lock"; "futex"; 1; 4e8; 16e8) + { idle: true, open: true }
				else sleep("lock"; "futex"; 1; 4e8; 2e9) + by(12; "worker") + { continued: true } end,
			$server + sleep("network"; "accept"; 1; 1e9; $start) + { idle: true, open: true, continued: true }] }'
}
