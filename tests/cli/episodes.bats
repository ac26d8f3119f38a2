#!/usr/bin/env bats
# The episodes of files whose numbers are fixed. fixtures/python/timeline.py makes those.

source "$BATS_TEST_DIRNAME/../screen.bash"

unset SUDO_USER

# Usage: make_file SECONDS [NAME] <PROGRAM. Thread 10 is a server.
make_file() {
	(echo 'thread(10, "server")' && cat) | /usr/bin/python3 "$ROOT/tests/fixtures/python/timeline.py" "$1" >"${2:-file}"
}

# Usage: has_episodes JSON [ARGUMENT...]. Each is [kind, victim, start, length, lost], in ms from the file's start.
has_episodes() {
	kwork why -i file --json "${@:2}" >out
	check --argjson wanted "$1" '.start_ns as $zero | [.episodes[] | [.episode, (.victim // .culprit).name,
		(.start_ns - $zero, .end_ns - .start_ns, .lost_ns | . / 1e6 | round)]] | is($wanted)'
}

make_incidents() {
	make_file 60 <<-'EOF'
		thread(20, "cli\x1b", loop=False); thread(30, "hog", loop=False); thread(40, "web")
		for second in set(range(60)) - {7, 8, 20}: run(20, second * 1000, 1); sleep(20, second * 1000 + 1, 2, "network", "read", 10)
		run(10, 7600, 967, "scan keys main"); run(20, 7590, 1); sleep(20, 7599, 970, "network", "read", 10)
		sleep(10, 20100, 398, "timer", "nanosleep", stack="debug main")
		for start in range(30000, 33000, 20): wait(40, start, 10, 30)
		storm(40, 600); storm(41, 500)
		for start in range(50000, 52000, 100): wait(40, start, 70)
	EOF
}

@test "why begins a file with its episodes, and each --time selects its windows" {
	make_incidents
	kwork why -i file >out
	diff - <(sed '/^$/q' out) <<-'EOF'
		5 episodes:
		12:00:07.600Z  967 ms  Long run of server:10  --time 12:00:07Z,12:00:09Z
		    967 ms computing, in scan (app); also held up cli\x1b
		12:00:20.100Z  398 ms  Stall of server:10  --time 12:00:20Z,12:00:21Z
		    398 ms asleep on a timer, in debug (app)
		12:00:30.000Z  3.00 s  Waits of web:40  --time 12:00:30Z,12:00:33Z
		    1.50 s waiting for a CPU, in serve (app); kept off the CPU by hog:30
		12:00:40.000Z  2.00 s  Storm of NET_RX (softirq)  --time 12:00:40Z,12:00:42Z
		    1.10 s lost to interrupts on CPU 1, 55% of its time
		12:00:50.000Z  2.00 s  Throttling of web:40  --time 12:00:50Z,12:00:52Z
		    1.40 s throttled by a CPU quota, in serve (app); the quota is that of /web

	EOF
	kwork why -i file --json >all
	cp all out
	check '.episodes[0] | (.kind | is("cpu")), (.worst.ns | is(967e6)), (.stacks[0].frames | map(.name) | is(["scan", "keys", "main"])),
		(.time | is("2026-01-31T12:00:07.600000Z")), (.held_up[0].ns | is(970e6))'
	for index in 0 1 2 3 4; do
		eval "$(jq -r ".episodes[$index].next" all) --json" >out
		check --slurpfile all all --argjson i $index '$all[0].episodes[$i] as $episode
			| ($episode.start_ns - .start_ns | within(0; 999e6)), (.end_ns - $episode.end_ns | within(0; 999e6))'
	done
}

@test "a pipe, a recording and a part of one have the same episodes as the plain file" {
	make_incidents
	kwork record -i file -o copy.kwork
	same='[.episodes[] | del(.next, .span)]'
	kwork why -i file --json | jq "$same" >wanted
	kwork why -i - --json <file | jq "$same" | diff wanted -
	kwork why -i copy.kwork --json 2>err | jq "$same" | diff wanted -
	[ ! -s err ]
	TZ=Asia/Kolkata kwork why -i copy.kwork --time +15,+25 --json >out
	check '.episodes | map(.span) | is(["2026-01-31T17:30:20+05:30,17:30:21+05:30"])'
	kwork why -i file --time +20,+21 >out
	diff - <(sed '/^$/q' out) <<-'EOF'
		1 episode:
		12:00:20.100Z  398 ms  Stall of server:10  --time 2026-01-31T12:00:20Z,12:00:21Z
		    398 ms asleep on a timer, in debug (app)
		    More: kwork why -p 10 -i file --time 2026-01-31T12:00:20Z,12:00:21Z

	EOF
	kwork record -i file --time +5,+25 -o part.kwork
	kwork why -i file -i part.kwork --json | jq '[.episodes[] | [.start_ns, .end_ns, .lost_ns, .place.name]]' |
		diff <(jq 'map([.start_ns, .end_ns, .lost_ns, .place.name])' wanted) -
}

@test "a run that is kept waiting is the episode, unless its thread was that busy anyway" {
	make_file 20 <<-'EOF'
		thread(20, "busy"); thread(30, "hog", loop=False)
		for start in set(range(0, 20000, 10)) - set(range(15000, 16000, 10)): run(20, start, 5)
		for tid, start in (10, 5000), (20, 15000): run(tid, start, 450); wait(tid, start + 400, 500, 30)
	EOF
	has_episodes '[["long_run", "server", 5000, 450, 450], ["waiting", "busy", 15400, 500, 500]]'
}

@test "a target has its own episodes, and learns from its waker what that did meanwhile" {
	make_incidents
	has_episodes '[["stall", "cli\\x1b", 7599, 970, 970], ["storm", "NET_RX", 40000, 2000, 1100]]' -p 20
	check '.episodes[0].chain[0] | [.name, .kind, .place.name] | is(["server", "cpu", "scan"])'
}

@test "idle time, a thread's own timers, steady load, periodic work and starting up are no episodes" {
	make_file 600 <<-'EOF'
		for tid, name in enumerate("pool reader napper shell batch steady starved new".split(), 20):
		    thread(tid, name, loop=name in ("pool", "reader", "starved", "new"), born=300000 if name == "new" else None)
		sleep(20, 100000, 9000, "lock", "futex", 10, "pthread_cond_wait take_job main")
		sleep(20, 200000, 5000, "network", "recvfrom", resource="server_socket")
		sleep(21, 100000, 9000, "pipe", "read", 10)
		for second in set(range(600)) - set(range(400, 405)): run(22, second * 1000, 1); run(23, second * 1000, 1)
		sleep(22, 400000, 5000, "timer", "nanosleep"); sleep(23, 400000, 5000, "child", "wait4", 24)
		start = 2000
		while start < 590000: run(24, start, random.randint(200, 700)); start += random.randint(3000, 40000)
		run(25, 0, 700000)
		for second in range(600): wait(26, second * 1000, random.randint(100, 390), 25); storm(second, random.randint(150, 500))
		for start in range(30000, 600000, 60000): run(10, start, 300)
		run(27, 300010, 800)
		thread(28, "client", loop=False); thread(29, "loaded")
		start = 2000
		while start < 600000: length = random.randint(800, 950); run(28, start, 1); sleep(28, start + 1, length, "network", "read"); start += length + 1
		for second in range(60, 550): wait(29, second * 1000, 200, 25)
	EOF
	has_episodes '[]'
	make_file 20 brief <<<'storm(10, 150)'
	kwork why -i brief --json >out
	check '.episodes | is([])'
	run -0 kwork why -i file
	[ "${lines[0]}" = 'No episodes: nothing in this time was unusual for its task or handler.' ]
}

@test "a stall stands out from periodic work and from steady load, if it is much larger" {
	make_file 600 <<-'EOF'
		thread(20, "starved"); thread(30, "hog", loop=False)
		for start in range(30000, 600000, 60000): run(10, start, 300)
		run(10, 100000, 900); run(10, 110000, 200)
		for second in set(range(600)) - {200}: wait(20, second * 1000, random.randint(50, 120), 30)
		wait(20, 200100, 800, 30)
	EOF
	has_episodes '[["long_run", "server", 100000, 900, 900], ["waiting", "starved", 200100, 800, 800]]'
}

@test "of many stalls, the ten that cost most are listed in order of time" {
	make_file 600 <<-'EOF'
		for i, start in enumerate(sorted(random.sample(range(5000, 590000, 3000), 25))):
		    sleep(10, start + 900, 100 + i * 7 % 25 * 30, "disk", "fsync")
	EOF
	kwork why -i file --json >out
	check '.episodes | (map(.lost_ns / 1e6) | sort | is([range(550; 821; 30)])), (map(.start_ns) | . as $starts | sort | is($starts)),
		each((.end_ns - .start_ns - .lost_ns | is(0)), (.kind | is("disk")))'
	run -0 kwork why -i file
	[ "${lines[0]}" = 'The 10 episodes that cost most:' ]
}

@test "a window that sums many quiet intervals counts for all of them" {
	make_file 120 seconds <<<'run(10, 30100, 300); run(10, 70100, 400); run(10, 110100, 500)'
	for span in +0,+30 +30,+31 +31,+70 +70,+71 +71,+110 +110,+111; do
		kwork record -i seconds --time $span -I 1m -o - | zcat | jq -c 'select(.type == "window" or .type == "event")'
	done >file
	has_episodes '[["long_run", "server", 30100, 300, 300], ["long_run", "server", 70100, 400, 400], ["long_run", "server", 110100, 500, 500]]'
}

@test "an incident that lasts for minutes is an episode, however seldom its task runs otherwise" {
	make_file 300 <<-'EOF'
		thread(20, "job", loop=False)
		for start in 10000, 50000, 90000, 290000: run(20, start, 5)
		run(20, 100500, 160000)
		for second in range(100, 260): storm(second, 900)
	EOF
	has_episodes '[["storm", "NET_RX", 100000, 160000, 144000], ["long_run", "job", 100500, 160000, 160000]]'
}

@test "a storm is an episode even if its handler runs at no other time" {
	make_file 30 <<<'for second in range(30): storm(second, 900 if second in (10, 11) else 0)'
	has_episodes '[["storm", "NET_RX", 10000, 2000, 1800]]'
}

@test "a storm has the intervals in which it begins and ends, but not a longer load beside it" {
	make_file 60 <<-'EOF'
		storm(10, 150); storm(11, 900); storm(12, 120); storm(20, 150)
		storm(40, 900); storm(41, 150); storm(42, 150); storm(43, 150)
	EOF
	has_episodes '[["storm", "NET_RX", 10000, 3000, 1170], ["storm", "NET_RX", 40000, 1000, 900]]'
}

@test "a stall in a process's first second is whole if its program has run before, and otherwise none" {
	make_file 30 <<-'EOF'
		thread(20, "client"); thread(21, "client", born=10200); thread(30, "first", born=20100)
		sleep(21, 10300, 5900, "lock", "flock", 10); sleep(30, 20200, 4000, "disk", "read")
	EOF
	has_episodes '[["stall", "client", 10300, 5900, 5900]]'
}

@test "a stopped process is named by its most active thread, and holds up its clients" {
	make_file 30 <<-'EOF'
		thread(20, "client"); thread(30, "shell", loop=False)
		for tid, name in enumerate(["bio_a", "bio_b", "bio_c"], 11):
		    thread(tid, name, loop=False); threads[tid]["keys"] |= {"pid": 10, "process": "server"}
		    for start in 1000, 3000, 5000, 7000: run(tid, start, 1)
		for tid in range(10, 14): sleep(tid, 10300, 1500 + tid, "stopped", "epoll_wait", 30)
		sleep(20, 10310, 1490, "network", "read", 10)
	EOF
	has_episodes '[["stall", "server", 10300, 1510, 1510]]'
	check '.episodes[0].held_up | map(.name) | is(["client"])'
}

@test "a lock's waiters are one episode, whose holder is shown at what it did just then" {
	make_file 30 <<-'EOF'
		for tid in range(20, 24): thread(tid, f"worker-{tid}"); threads[tid]["keys"] |= {"pid": 20, "process": "app"}
		thread(30, "holder", loop=False)
		for second in range(30): run(30, second * 1000, 600, "crunch main")
		sleep(30, 10620, 370, "timer", "nanosleep", stack="retry main")
		for tid in range(20, 24): sleep(tid, 10650, 340, "lock", "futex", 30, "pthread_mutex_lock update main")
	EOF
	has_episodes '[["stall", "worker-20", 10650, 340, 1360]]'
	check '.episodes[0] | (.kind | is("lock")), (.chain[0] | [.name, .kind, .place.name] | is(["holder", "timer", "retry"]))'
}

@test "a hang and a run that last to the end of the file are episodes" {
	make_file 100 <<-'EOF'
		thread(20, "spinner")
		sleep(10, 30500, 99000, "disk", "fsync"); run(20, 60000, 99000, "spin main")
	EOF
	has_episodes '[["stall", "server", 30500, 69500, 69500], ["long_run", "spinner", 60000, 40000, 40000]]'
	check '.episodes | (.[0].chain_end | is("open_sleep")), (.[1].place.name | is("spin"))'
}

@test "a run that is a small part of its thread's CPU time gets no place, and a file without sleeps still shows a run" {
	make_file 20 <<-'EOF'
		for start in range(0, 20000, 10):
		    if not 9000 <= start < 9100: run(10, start, 8, "usual main")
		run(10, 9000, 95, "rare main")
	EOF
	has_episodes '[["long_run", "server", 9000, 95, 95]]'
	check '.episodes[0] | has("place") | is(false)'
	make_file 20 <<<'settings["sleeps"] = False; run(10, 9000, 950)'
	has_episodes '[["long_run", "server", 9000, 1000, 951]]'
	kwork why -i file | grep -x 'No findings in the whole time, apart from the episodes.'
}

@test "episodes of another boot or host are on the first one's clock" {
	make_file 20 <<<'run(10, 5000, 300)'
	make_file 60 rebooted <<<'settings |= {"first": 40, "boot": "two", "clock": -900 * SECOND}; run(10, 45000, 400, "later main")'
	make_file 20 other <<<'settings |= {"host": "db2", "boot": "three", "clock": 77 * SECOND}; run(10, 5100, 500, "there main")'
	has_episodes '[["long_run", "server", 5000, 300, 300], ["long_run", "server", 5100, 500, 500], ["long_run", "server", 45000, 400, 400]]' \
		-i rebooted -i other
	check '.episodes | (map(.place.name) | is(["work", "there", "later"])), (.[1].summary | test("on db2") | is(true))'
}

# bats test_tags=threaded
@test "the screen marks the episodes on a strip, and n and N go to each with its victim selected" {
	make_incidents
	open_screen top -i file
	shows '^Time \[▁{7}11▂▁{10}2▁{9}3333▁{6}444▁{7}555▁{8}\] 5 episodes$'
	press n n n
	shows 'Rates in 3.00 s from 12:00:30Z to 12:00:33Z' '^3. Waits of web:40: 1.50 s waiting for a CPU'
	selects web
	press N y
	shows '^2. Stall of server:10' '^1. 398 ms asleep on a timer, in debug'
	press y Right
	shows 'from 12:00:21Z to 12:00:22Z'
	press N N N
	shows '^1. Long run' 'no earlier episode'
	press q
	has_ended 0
}
