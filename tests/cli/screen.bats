#!/usr/bin/env bats
# The full screen on files, whose numbers are fixed.

source "$BATS_TEST_DIRNAME/../screen.bash"
source "$BATS_TEST_DIRNAME/../sleeps.bash"

RECORDING=$ROOT/tests/recordings/1.kwork

# Usage: make_file CPUS. Three seconds, in which `riser` overtakes the task with the wide name.
make_file() {
	jq -nc --argjson cpus "$1" 'range(3) as $s | { schema: 1, type: "window", host: "db1",
		time: "2026-01-31T12:00:0\($s)Z", start_ns: (($s + 1) * 1e9), end_ns: (($s + 2) * 1e9),
		measured: { runtime: ["sched"] }, lost: { unpaired: $s },
		cpus: [range($cpus) | (if . == 1 then [1e8, 7e8] else [(. + 5) % 10 * 1e8, 0] end) as [$task, $soft]
			| { cpu: ., task_ns: $task, softirq_ns: $soft, irq_ns: 0, idle_ns: (1e9 - $task - $soft) }],
		tasks: [{ tid: 11, pid: 10, comm: "日本語", process: "riser", cgroup: "/a", runtime_ns: 2e8, slices: 40 },
			{ tid: 10, pid: 10, comm: "riser", process: "riser", cgroup: "/a", runtime_ns: (1e8 + 1.5e8 * $s), slices: 5 },
			(select($s != 1) | { tid: 20, pid: 20, comm: "a\u001b[31m", cgroup: "/b", runtime_ns: 5e7, slices: 2000 }) | .cpu_ns = .runtime_ns],
		victims: [{ tid: 11, pid: 10, comm: "日本語", delay_ns: 4e6, waits: 2, max_ns: 3e6 },
			{ tid: 10, pid: 10, comm: "riser", delay_ns: 1e6, waits: 1, max_ns: 1e6 }],
		blame: [{ victim: { tid: 11, pid: 10, comm: "日本語" }, class: "softirq", name: "NET_RX", delay_ns: 4e6, waits: 2 },
			{ victim: { tid: 10, pid: 10, comm: "riser" }, class: "idle", name: "idle", delay_ns: 1e6, waits: 1 }] }' >file
}

@test "a file opens on its totals, and the arrows step through its intervals as rates" {
	make_file 2
	open_screen top -i file
	shows_just <<-'EOF'
		db1  Totals of 3.00 s from 12:00:00Z to 12:00:03Z
		 all[###====    65%] # task 30.0%  = softirq 35.0%  ! irq 0.0%
		   0[###############               50%]    1[###====================       80%]
		Time [▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆]
		Lost: 3 entry or exit events (l says why).
		[1 Tasks] 2 Work  3 Latency  4 Blame  5 Profile  6 Off-CPU   by thread
		 *%CPU     SELF       COUNT      AVG     PID     TID HISTORY  NAME
		  25.0   750 ms          15  50.0 ms      10      10      ▃▆█ riser
		  20.0   600 ms         120  5.00 ms      10      11      ███ 日本語
		   3.3   100 ms       4,000  25.0 us      20      20      █ █ a\x1b[31m

		q quit ? help Left/Right time Enter open y why t totals s sort / filter g group
	EOF
	press Right Right
	shows '^db1  Rates in 1.00 s from 12:00:01Z to 12:00:02Z  2 of 3$' '^Lost: 1 entry' '^  25.0 +5.0  50.0 ms +10 +10 +▄█ riser$'
	press l
	shows 'had no partner'
	press Escape Left t
	shows '^db1  Totals'
	press q
	has_ended 0
}

@test "the selection stays on its row when the order changes, and when the row has gone" {
	make_file 2
	open_screen top -i file
	press Right Home Down
	shows '1 of 3'
	selects riser
	press Right
	shows '2 of 3'
	selects '25.0 .* riser'
	press r s
	shows '\^SLICES/S'
	selects riser
	press Left End
	selects 'a.x1b'
	press Right
	selects 'nothing in this time.*a.x1b'
	press Right
	selects '2,000 .*a.x1b'
}

# bats test_tags=threaded
@test "the selection starts on the top row of the whole file, however slowly that is read" {
	make_file 2
	mkfifo slow
	# shellcheck disable=SC2016
	open_shell 80 24 '(cat file; eventually test -e enough) >slow & "$1" top -i slow'
	shows READING
	selects 日本語
	touch enough
	shows 'Totals of 3.00 s'
	selects riser
}

@test "rows are filtered, and grouped by process, name and cgroup" {
	make_file 2
	open_screen top -i file
	press / R I S
	shows '^Filter: RIS'
	is_hidden 日本語
	press Enter
	shows 'by thread  /RIS$' riser
	press / x Enter
	shows '^Nothing matches the filter'
	press Escape
	shows 日本語
	press g
	shows 'by process' '^  45.0 +1.35 s +135 .* 10 +[^ ]+ riser$'
	press g g
	shows 'by cgroup' '^  45.0 .* /a$' '^   3.3 .* /b$'
}

@test "wide characters keep the columns straight, and the C locale gets only ASCII" {
	make_file 2
	open_screen top -i file
	press 4
	shows '█ 日本語 {11}100% NET_RX$' '█ riser {12}100% idle$'
	close_screen
	SETTINGS='LC_ALL=C NO_COLOR=1' open_screen top -i file
	shows '\.=# riser$' '\\xe6\\x97\\xa5'
	run -1 env LC_ALL=C grep -P '[\x80-\xff]|\x1b\[(3[0-8]|4[0-8])' <(capture -e)
}

@test "colours leave the background to the terminal's theme" {
	make_file 2
	open_screen top -i file
	capture -e | grep -qF $'\e[35m='
	run -1 grep -P '\x1b\[([0-9]+;)*(4[0-8]|3[07])m' <(capture -e)
}

@test "hundreds of CPUs are a grid, through any change of size" {
	make_file 256
	open_screen top -i file
	shows '^   0 5=789\.12 3456789\. ' '^ 192 ' riser
	term resize-window -x 6 -y 2
	term resize-window -x 250 -y 70
	shows '^ 216 ' 'HISTORY {18}NAME' 'l losses$'
	close_screen
	make_file 32
	WIDTH=250 HEIGHT=70 open_screen top -i file
	shows '^  28\[#+ +30%\] .* 31\[#+ +60%\]$'
}

@test "Enter on work gives its histogram, CPUs, worst runs and profile" {
	HEIGHT=70 open_screen top -i "$RECORDING"
	press 2 / N E T _ R X Enter Enter
	read -r runs < <(kwork report -i "$RECORDING" -n NET_RX --fields count --format csv | tail -n 1)
	[ "$runs" = 1000 ]
	shows '^\[2 Work\] > NET_RX$' '^  1,000 runs, ' ' us \.\. .*\|#+' '^  CPU [01] .* 1,000 runs' \
		'^Worst runs' ' on CPU [01], from 08:56:5' '^  1,000 waits' '^Profile$'
	press Escape
	shows '^ 1 Tasks \[2 Work\]'
}

@test "the worst runs are the five longest in the file, in order" {
	HEIGHT=70 open_screen top -i "$RECORDING"
	press 2 / l o c a l Enter Enter
	shows '^Worst runs' '^Profile$'
	zcat "$RECORDING" | jq -s '[.[].work[]? | select(.name == "local_timer" and .runtime)] | sort_by(-.runtime.max_ns)[:5][].cpu' >truth
	[ "$(wc -l <truth)" = 5 ]
	capture | grep -oP ' on CPU \K[01](?=, from)' | diff truth -
}

# bats test_tags=threaded
@test "Enter on a task gives its waits, its culprits and its profile, and on a symbol its callers" {
	HEIGHT=70 open_screen top -i "$RECORDING"
	press / 2 0 8 Enter Enter
	shows '> load:208$' '^Who held the CPU' '% .* task +rcu_preempt:19$' ' waits, .* p99 ' '% +first_part +load$'
	press 5 Escape / f i r s t _ Enter Enter
	shows '> first_part$' '^Callers$' '^\+ .*% load_two_parts$'
	press Down Enter
	shows '^- .*% load_two_parts$' '^ +main$'
	press Enter
	eventually is_hidden '^ +main$'
	press e
	shows '^ +main$'
}

@test "the terminal is restored after every signal that ends kwork" {
	make_file 2
	for end in INT:0 TERM:0 HUP:0 QUIT:131 ABRT:134; do
		rm -f ended
		open_screen top -i file
		kill "-${end%:*}" "$screen"
		has_ended "${end#*:}"
		close_screen
		eventually test ! -e "/proc/$screen"
	done
}

@test "the terminal is restored after Ctrl-Z, and fg redraws the screen" {
	make_file 2
	term new-session -d -x 80 -y 24 env PS1='> ' bash --norc
	press "$KWORK top -i file" Enter
	shows 'Totals of 3.00 s'
	press C-z
	shows Stopped
	is_given_back
	press fg Enter
	shows riser
	press Down
	selects 日本語
}

@test "--stdio, a format, a pipe and a dumb terminal get the plain report" {
	make_file 2
	# shellcheck disable=SC2016
	open_shell 100 70 '"$1" top -i file --stdio -E 1; "$1" top -i file --format csv --fields name;
		"$1" top -i file -E 2 | cat; TERM=dumb "$1" top -i file -n riser; "$1" top -i absent'
	shows '^\.\.\. 2 more rows' '^name$' '^\.\.\. 1 more row' '^Only: name riser' '^kwork: absent cannot be opened'
}

@test "in a file's totals, HISTORY covers the whole file" {
	jq -nc 'range(240) as $s | { schema: 1, type: "window", host: "db1", time: (1769860800 + $s | todate),
		start_ns: (($s + 1) * 1e9), end_ns: (($s + 2) * 1e9), cpus: [{ cpu: 0, task_ns: 1e9 }],
		tasks: [{ tid: 1, pid: 1, comm: (if $s < 30 then "early" elif $s < 210 then "middle" else "late" end), exec_id: (($s + 150) / 180 | floor),
			runtime_ns: 1e9, cpu_ns: 1e9, slices: 1 }], measured: { runtime: ["sched"] } }' >file
	open_screen top -i file
	shows ' 1 █        early$' ' 1  ██████  middle$' ' 1        █ late$'
}

@test "culprits of one name are summed on the Blame tab and on the victim's page" {
	jq -nc '{ schema: 1, type: "window", host: "db1", time: "2026-01-31T12:00:00Z", start_ns: 1e9, end_ns: 2e9, cpus: [{ cpu: 0, task_ns: 1e9 }],
		measured: { runtime: ["sched"] }, tasks: [{ tid: 1, pid: 1, comm: "victim", runtime_ns: 1, cpu_ns: 1 }],
		victims: [{ tid: 1, pid: 1, comm: "victim", waiting_ns: 5e7 }],
		blame: [{ tid: 2, pid: 2, name: "steady", waiting_ns: 2e7 }, (range(3) | { tid: (. + 10), pid: (. + 10), name: "cc", waiting_ns: 1e7 })
			| . + { class: "task", victim: { tid: 1, pid: 1, comm: "victim" } }] }' >file
	WIDTH=100 open_screen top -i file
	press 4
	shows 'victim +\(waiting 50.0 ms\) 60% cc x3, 40% steady$'
	press Enter
	shows '60.0% +30.0 ms, at worst +- +task +cc x3$'
}

@test "the Off-CPU tab ranks tasks by what held them up, and a task's page opens with its split" {
	make_sleeps_file >file
	WIDTH=120 open_screen top -i file
	press 6
	shows '^ ASLEEP +WAIT +RUN +IDLE +TID HISTORY +NAME +\*HELD UP BY$' \
		'^    60% +10% +30% +0% +11 .* worker +40% lock worker:12, 20% network a,\\x1b:20$' '^     0% .* 100% +20 '
	selects worker
	press Enter
	shows '^Wall time, in 2.00 s' '^  2.00 s: running 30%, waiting for a CPU 10%, asleep 60%$' \
		'^   40.0% +800 ms, at worst +800 ms  lock +futex +worker:12$'
	press Escape '<' Home
	shows '\*IDLE'
	selects '100% +20'
}
