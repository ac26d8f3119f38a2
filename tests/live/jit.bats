#!/usr/bin/env bats
# The names of JIT code, from perf maps and jitdumps that change while the profile runs.
# bats file_tags=sanitized

source "$BATS_TEST_DIRNAME/../helpers.bash"
source "$BATS_TEST_DIRNAME/../jit.bash"

# Usage: profile MEMORY STEP...
profile() {
	kwork profile -e cpu-clock -F 999 --json -o out -- "$FIXTURES/jit" "$@" >pid 2>err
	remove_map
}

# bats test_tags=full
@test "a map that is written only at exit gives names, in any kind of memory" {
	for memory in anonymous memfd shared; do
		profile $memory run:a:0 leaf:b:64 map:first:0:32 map:second:64:32
		ran_as a=first b=second
	done
}

@test "code gets the name that the map had at its time, and never a dead function's" {
	mapfile -t dead < <(for i in {0..99}; do echo "map:dead:$((32 * i)):32"; done)
	profile anonymous "${dead[@]}" map:wide:0:8192 run:a:2880 pause map:narrow:2880:32 run:b:2880 run:c:4096 \
		map:kept:256:32 pause truncate map:anew:0:32 run:d:0 run:e:256
	ran_as a=wide b=narrow 'c=[unnamed-jit-code]' d=anew 'e=[unnamed-jit-code]'
}

# bats test_tags=full
@test "a jitdump gives names, also to code that is replaced or moved" {
	profile memfd load:first:0:32 run:a:0 pause load:second:0:32 run:b:0 pause move:-:512:0 run:c:512 run:d:0
	ran_as a=first b=second c=second 'd=[unnamed-jit-code]'
}

@test "a process's unnamed JIT code is one frame, and a note says how to name it" {
	profile anonymous run:a:0 run:a:512
	check --arg object "[JIT] $(<pid)" '[.profile.frames[] | select(.object // "" | test("JIT|perf-"))] | map([.name, .object])
		| is([["[unnamed-jit-code]", $object]])'
	grep 'has JIT code with no name.*/tmp/perf-PID.map' err
}

@test "Node's functions are named from its jitdump, and without one a note gives the flag" {
	script='function hotScript(n) { let x = 1; while (n--) x = (x * 31 + n) % 1000003; return x; }
		for (const end = Date.now() + 500; Date.now() < end;) hotScript(100000);'
	kwork profile --json -o out -- node --perf-prof -e "$script" 2>err
	check 'share(.leaf.name | test("hotScript")) | at_least(30)'
	run -1 grep 'no name' err
	run -0 kwork profile -E 1 -- node -e "$script"
	has_line '\[JIT\] node [0-9]+ +\[\.\] \[unnamed-jit-code\]'
	has_line 'Start Node with --perf-basic-prof'
}
