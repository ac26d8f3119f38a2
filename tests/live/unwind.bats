#!/usr/bin/env bats
# Stacks of programs that have no frame pointers. Only the tests' own processes are sampled here.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# The outermost symbol is where the program, the loader or a thread begins. A C library without its
# debug file has no name for the last.
whole='.names[-1] | test("^(_start|_*clone3?|thread_start|libc.so.6\\+0x.*)$")'

# Usage: whole_in PERCENT [OPTION...] -- COMMAND...
whole_in() {
	kwork profile -e cpu-clock --json -o out "${@:2}"
	check --argjson least "$1" "(samples(true) | at_least(300)), (share($whole) | at_least(\$least))"
}

# Usage: at_fault [OPTION...] -- COMMAND... Prints the stack of the fixture's page fault, leaf first, as
# COUNT NAME pairs. Consecutive frames of the C library become one `libc`.
at_fault() {
	kwork profile -e page-faults -c 1 --json -o out "$@"
	jq -r '.profile | .frames as $all | .stacks[] | [$all[.frames[]]] | select(.[0].name | test("^(touch|inner|holder)"))
		| .[] | if .object // "" | test("libc.so|vdso") then "libc" else .name end' out |
		awk '$0 != "libc" || last != "libc"; { last = $0 }' | uniq -c | xargs
}

# bats test_tags=exact,sanitized
@test "a chain through qsort, a signal handler and 200 calls comes out frame for frame" {
	run -0 --separate-stderr at_fault -- "$FIXTURES/frames" chain 200
	[ "$output" = "1 touch 200 recurse 1 on_signal 1 libc 1 compare 1 libc 1 sort_pair 1 main 1 libc 1 _start" ]
}

# bats test_tags=threaded
@test "a stack of 480 frames is whole, and a deeper one ends in [truncated]" {
	[[ $(at_fault -- "$FIXTURES/frames" chain 480) == "1 touch 480 recurse "*" 1 _start" ]]
	[ "$(at_fault -- "$FIXTURES/frames" chain 5000)" = "1 touch 510 recurse 1 [truncated]" ]
}

# bats test_tags=threaded
@test "a realigned frame of variable size is unwound, also in static and clang builds" {
	for program in frames frames-static frames-clang; do
		[[ $(at_fault -- "$FIXTURES/$program" odd 1000) == "1 touch 1 odd_frame 1 main "*" 1 _start" ]]
	done
}

# bats test_tags=full
@test "assembly code is unwound with its frame address in any register, and with no rules at all" {
	for case in scratch:in_scratch_register framed:framed frameless:frameless; do
		[ "$(at_fault -- "$FIXTURES/unusual" "${case%:*}")" = "1 touch 1 ${case#*:} 1 main 1 libc 1 _start" ]
	done
	[[ $(at_fault -- "$FIXTURES/unusual" memory) == "1 touch 1 in_"*" 1 through_memory 1 framed 1 main 1 libc 1 _start" ]]
	# The rules for arm64 do not say where such a register is saved.
	[ "$(uname -m)" = x86_64 ] && rest='1 main 1 libc 1 _start' || rest='1 [no-unwind-rule]'
	[ "$(at_fault -- "$FIXTURES/unusual" saved)" = "1 touch 1 clobber 1 in_saved_register $rest" ]
}

# bats test_tags=sanitized,full
@test "rules come from .debug_frame, from a file with no section headers, or from the code itself" {
	[ "$(at_fault -- "$FIXTURES/unusual-debug-frame" scratch)" = "1 touch 1 in_scratch_register 1 main 1 libc 1 _start" ]
	[ "$(at_fault -- "$FIXTURES/frames-no-rules" chain 20)" = "$(at_fault -- "$FIXTURES/frames" chain 20)" ]
	offsets() {
		kwork profile -e page-faults -c 1 --json -o out -- "$1" scratch
		jq -r --arg leaf "$2" '.profile | .frames as $all | .stacks[] | [$all[.frames[]].offset] | select(.[0] == $leaf)[]' out
	}
	at_fault -- "$FIXTURES/unusual" scratch
	leaf=$(jq -r '.profile.frames[] | select(.name == "touch").offset' out)
	without_sections "$FIXTURES/unusual" program
	offsets "$FIXTURES/unusual" "$leaf" >wanted
	has_lines 5 wanted
	offsets ./program "$leaf" | diff wanted -
}

# bats test_tags=full
@test "a fiber's stack is whole" {
	[ "$(at_fault -- "$FIXTURES/unusual" context)" = "1 touch 1 fiber 1 libc" ]
	[ "$(at_fault -- "$FIXTURES/unusual" zero)" = "1 touch 1 fiber" ]
}

# bats test_tags=full
@test "code that was moved to anonymous memory keeps its names and rules, before or during the profile" {
	[ "$(at_fault -- "$FIXTURES/unusual" moved)" = "1 touch 1 frameless 1 main 1 libc 1 _start" ]
	mkfifo go
	background "$FIXTURES/unusual" moved go
	pid=$!
	eventually is_blocked $pid
	[ "$(at_fault -p $pid -- sh -c 'echo >go; sleep 0.3')" = "1 touch 1 frameless 1 main 1 libc 1 _start" ]
}

@test "musl's code is unwound, through system calls, signals and threads" {
	[[ $(at_fault -- "$FIXTURES/frames-musl" chain 20) == "1 touch 20 recurse 1 on_signal 1 __restore_rt "*"1 raise 1 compare "*" 1 sort_pair 1 main "*" 1 _start" ]]
	whole_in 99 -- "$FIXTURES/frames-musl" churn 500
	check '[stacks | select(.leaf.kernel and through("clock"))] | each(through("churn") | is(true))'
}

@test "95% of the stacks of Debian's static busybox, which has no rules, padding or symbols, are whole" {
	whole_in 95 -- /bin/busybox awk 'BEGIN { for (i = 0; i < 400000; i++) sum[i % 1000] += i }'
	check 'share(.names[-1] == "_start") | at_least(95)'
}

@test "99% of the stacks of OpenSSL's AES-GCM and ChaCha20 are whole" {
	for cipher in aes-256-gcm chacha20-poly1305; do
		whole_in 99 -- /usr/bin/openssl speed -seconds 1 -bytes 16384 -evp $cipher
	done
}

# A task has no user stack during most of its exit, which takes python3 about 5 ms. So the runs must be long.
@test "99% of the stacks of Debian's xz, python3 and sqlite3 are whole" {
	for program in xz python3 sqlite3; do
		mapfile -t command < <("$ROOT/tests/fixtures/distribution" $program 18)
		whole_in 99 -- "${command[@]}"
	done
}

@test "99% of the stacks of C, C++ and Rust are whole, through threads, the PLT, the vDSO and system calls" {
	whole_in 99 -- "$FIXTURES/frames" churn 700
	check "[stacks | select(.leaf.object == \"[vdso]\")], [stacks | select(.leaf.name | endswith(\"@plt\"))],
		[stacks | select(.leaf.kernel and through(\"clock\"))] | each($whole | is(true))"
	whole_in 99 -- "$FIXTURES/frames-c++"
	whole_in 99 -- "$FIXTURES/frames-rust"
}

# bats test_tags=full
@test "a PLT that has no rules, as lld and all linkers for arm64 make it, keeps its callers" {
	kwork profile -e cpu-clock --json -o out -- "$FIXTURES/plt-no-rules" 1000
	check '[stacks | select(.names[0] == "pthread_getconcurrency@plt").names] | each([.[1], .[-1]] | is(["hot_loop", "_start"]))'
}

@test "the header gives the share of whole stacks, and --unwind fp gets next to none" {
	run -0 kwork profile -g -- "$FIXTURES/frames" churn 500
	has_line '^# (99|100)\.[0-9]% of the stacks are whole\.$'
	for flags in '-g --unwind fp' '-g fp'; do
		# shellcheck disable=SC2086
		run -0 kwork profile $flags -- "$FIXTURES/frames" churn 200
		has_line '^# 1?[0-9]\.[0-9]% of the stacks are whole\.$'
		has_line '\[no-frame-pointer\]'
	done
}

# The sample is taken as the process leaves its CPU. eu-stack gives the address after each call.
@test "on a stopped process the unwinder agrees with eu-stack, address for address" {
	agrees() {
		background "$@"
		local pid=$!
		eventually is_blocked $pid
		start_kwork profile --no-runtimes -e context-switches -c 1 --json -p $pid
		echo >go
		eventually grep -qs '^State:.T' /proc/$pid/status
		DEBUGINFOD_URLS='' eu-stack -1 -n 0 -q -b -p $pid >theirs
		stop_kwork
		sed -nE 's/.*\[([0-9a-f]+)\]@0x[0-9a-f]+\+(0x[0-9a-f]+)$/\1 \2/p' theirs >wanted
		has_lines 12 wanted
		jq -r '.profile | .frames as $all | first(.stacks[] | [$all[.frames[]]] | select(any(.name == "do_signal_stop")))
			| .[] | select(.kernel | not) | "\(.build_id) \(.offset)"' out | diff wanted -
	}
	mkfifo go
	agrees bash -c 'read <go; f() { for i in 1; do if true; then eval "kill -STOP $$"; fi; done; }; f'
	agrees /usr/bin/python3 -I -c 'import os; open("go").read(); sorted([1], key=lambda _: os.kill(os.getpid(), 19))'
}

# bats test_tags=slow
@test "90% of the stacks of many short compiler runs are whole" {
	whole_in 90 -F 999 -- sh -c "for i in \$(seq 40); do cc -O2 -c $ROOT/tests/fixtures/frames.c; done"
	check 'samples(.names[-1] == "[no-user-stack]" and through("do_exit")) | at_least(1)'
}

# bats test_tags=slow
@test "a program that exits before its files can be opened gets its tables in a later run" {
	kwork profile -e page-faults -c 1 --json -o out -- bash -c 'for _ in {1..400}; do sqlite3 -version; done' >/dev/null
	check '100 * samples(.comm == "sqlite3" and .names[-1] == "[no-unwind-table]") / samples(.comm == "sqlite3") | within(0; 15)'
}

# bats test_tags=guest,sanitized
@test "a library loaded by dlopen is unwound, and until its table is ready stacks end in [no-unwind-table]" {
	kwork profile -F 500 --json -o out -- "$LOAD" library "$FIXTURES/libbare.so" 1000
	check --argjson least "$(host_or_guest 95 50)" '[stacks | select(.names[0] == "bare_loop")]
		| each(.names[-1] | test("^(_start|\\[no-unwind-table\\])$") | is(true))
		as $each | 100 * total(.[] | select(through("run_for") and through("main")).samples[0]) / total(.[].samples[0])
		| at_least($least)'
}

@test "a library loaded at another's address soon gets its own unwind table" {
	kwork profile --json -o out -- "$LOAD" library "$FIXTURES/libfirst.so:$FIXTURES/libbare.so" 800
	check '100 * samples(.names[:3] == ["bare_loop", "run_for", "load_library"] and .names[-1] == "_start")
		/ samples(.names[0] == "bare_loop") | at_least(70)'
}

@test "a running process has whole stacks from the first sample" {
	background "$FIXTURES/frames" churn 60000
	eventually grep -qs '^Threads:.2' "/proc/$!/status"
	whole_in 99.9 -p $! -T 0.3
}

@test "JIT code is unwound by frame pointer, between frames that are unwound by tables" {
	kwork profile --json -o out -- sh -c 'echo $$ >pid; exec node --perf-basic-prof -e "$0"' '
		function hotScript(n) { let x = 1; while (n--) x = (x * 31 + n) % 1000003; return x; }
		for (const end = Date.now() + 1500; Date.now() < end;) hotScript(100000);'
	rm "/tmp/perf-$(cat pid).map"
	check '100 * samples((.leaf.name | test("hotScript")) and .names[-1] == "_start") / samples(.leaf.name | test("hotScript"))
		| at_least(50)'
}

# bats test_tags=sanitized
@test "a corrupt stack ends in [bad-stack]" {
	for filler in 0 1; do
		[ "$(at_fault -- "$FIXTURES/frames" wreck $filler)" = "1 touch 1 wreck 1 [bad-stack]" ]
	done
	[[ $(at_fault -- "$FIXTURES/frames" wreck 2) == *" 1 [bad-stack]" ]]
}

# bats test_tags=sanitized
@test "in place of a damaged .eh_frame, the code gives the rules" {
	read -r offset size < <(readelf -SW "$FIXTURES/frames" | sed -n 's/.*] .eh_frame  *[A-Z_0-9]* *[0-9a-f]* //p' | cut -d' ' -f1,2)
	cp "$FIXTURES/frames" damaged
	yes | dd of=damaged bs=1 seek=$((0x$offset + 20)) count=$((0x$size - 20)) conv=notrunc status=none
	[ "$(at_fault -- ./damaged chain 20)" = "$(at_fault -- "$FIXTURES/frames" chain 20)" ]
}

# bats test_tags=sanitized,slow
@test "unwind tables stay within --max-unwind, and those of unmapped files are evicted" {
	table_bytes() {
		awk '/^max_entries/ { words = $2 } /^map_flags:.0x1400$/ { sum += 8 * words } END { print sum }' \
			/proc/"$measuring"/fdinfo/*
	}
	start_kwork profile --max-unwind 1 --json -o result -- sh -c "$FIXTURES/many-rules 300; $FIXTURES/more-rules 4000; echo >done; exec sleep 60"
	eventually test -e 'done'
	(($(table_bytes) > 600000 && $(table_bytes) <= 1 << 20))
	stop_kwork || true
	mv result out
	check '(.lost.unwind_tables | at_least(1)), ([stacks | select(.comm == "more-rules" and .names[0] == "hot_loop").names[-1]]
		| unique | is(["[no-unwind-table]", "_start"]))'
}

# bats test_tags=sanitized
@test "--inline shows inlined functions as frames, with the lines of their calls" {
	line() { grep -n "^	$1();" "$ROOT/tests/fixtures/frames.c" | cut -d: -f1; }
	[[ $(at_fault -- "$FIXTURES/frames" inline) == "1 holder 1 main "* ]]
	for program in frames frames-clang; do
		[[ $(at_fault --inline -s srcline -- "$FIXTURES/$program" inline) == "1 inner (inlined) 1 outer (inlined) 1 holder 1 main "* ]]
		check --arg outer "frames.c:$(line inner)" --arg holder "frames.c:$(line outer)" '.profile.frames
			| map(select(.name | test("^(outer|holder)")).srcline) | sort | is([$outer, $holder] | sort)'
	done
}

# bats test_tags=full,threaded
@test "timehist -g and record --profile unwind by tables too" {
	kwork timehist -k softirq -n NET_RX --min 0 -g --max-stack 60 --json -- "$LOAD" udp 20 >out
	check -s '[events | [.frames[].name] | select(any(. == "udp_sendmsg"))] | (length | at_least(10)),
		each((.[-1] | is("_start")), (any(. == "load_udp") | is(true)))'
	kwork record --profile -F 500 -o run.kwork -- "$FIXTURES/frames" churn 500
	kwork profile -i run.kwork --json >out
	check "[stacks | select(through(\"churn\"))] | each($whole | is(true))"
}
