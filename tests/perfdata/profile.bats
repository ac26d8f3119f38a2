#!/usr/bin/env bats
# `kwork profile -i` beside `perf report`, on the same file.

source "$BATS_TEST_DIRNAME/perf.bash"

setup_file() {
	record_tree "$BATS_FILE_TMPDIR/tree" -g
}

@test "every layout, order and threshold gives perf's rows and graphs, with and without children" {
	for children in --children --no-children; do
		for tokens in {graph,flat,fractal,folded},{0,12},{caller,callee}; do
			same_report "$HOME/tree" $children -g "$tokens"
		done
	done
}

@test "values, limits, sort keys and columns give perf's rows and graphs" {
	same_report "$HOME/tree" -g
	same_report "$HOME/tree" -g graph,0.5,caller,count -n
	same_report "$HOME/tree" --no-children -g folded,0,callee,period --show-total-period
	same_report "$HOME/tree" --no-children -g fractal,0,1,caller
	same_report "$HOME/tree" --children -g graph --percent-limit 10
	same_report "$HOME/tree" --children -g graph,0.5,callee -s symbol
	for keys in comm dso symbol,dso comm,symbol; do
		same_report "$HOME/tree" --children -g none -s $keys
	done
}

@test "sorted by symbol, a graph keeps the root frame that perf drops" {
	kwork profile -i "$HOME/tree" --no-children -g graph,0.5,caller -s symbol | flatten | grep 'leaf : *---_start'
	perf report --stdio -i "$HOME/tree" --no-children -g graph,0.5,caller -s symbol | flatten | grep 'leaf : *---root'
}

@test "a file with no call chains has no children, and says so" {
	record_tree flat --sample-cpu
	same_report flat --children -n
	same_report flat -s cpu,symbol
	kwork profile -i flat -g | grep '^# Note: The file has no call chains'
	refused 1 'has no CPU for its samples' kwork profile -i "$HOME/tree" -s cpu
	refused 1 'does not say what its samples interrupted' kwork profile -i flat -s context
}

@test "groups and several events have perf's columns and periods" {
	record -g -o group -e '{page-faults/period=1/u,minor-faults/period=3/u}' -- "$FIXTURES/tree"
	same_report group --group --show-total-period -n --no-children -g none
	same_report group --group --children -g none
	record -o apart -e page-faults/period=1/u,minor-faults/period=3/u -- "$FIXTURES/tree"
	same_report apart --show-total-period
	same_report apart --group --show-total-period
	record -o leader --no-inherit -e '{page-faults/period=7/,minor-faults}:uS' -- "$FIXTURES/tree"
	same_report leader --group --show-total-period -n
}

@test "the two core types of a hybrid CPU are one event, with the sum of perf's two" {
	# A software event stands in for each, and gets its name afterwards.
	stand_in() { echo "page-faults/name=cpu_$1_$2_P,period=$3/u"; }
	record -g -m 4M -o hybrid -e "{$(stand_in atom cycles 500),$(stand_in atom branches 7)}" \
		-e "{$(stand_in core cycles 1),$(stand_in core branches 9)}" -- "$FIXTURES/tree"
	rewrite hybrid _cycles_P /cycles/P
	rewrite hybrid _branches_P /branches/P
	perf script -i hybrid -F event,period -G | jq -R 'capture("(?<period>[0-9]+) +cpu_(atom|core)/(?<event>[a-z]+)")' >theirs
	kwork profile -i hybrid --json >out
	check --slurpfile theirs theirs '(.profile | [.events, [.sampling[].leader]] | is([["cycles:P", "branches:P"], [0, 0]])),
		(range(2) as $column | (.profile.events[$column] | rtrimstr(":P")) as $event
			| [$theirs[] | select(.event == $event).period | tonumber] as $periods
			| [total(stacks.samples[$column]), total(stacks.periods[$column])] | is($periods | [length, add]))'
	jq -c '.profile.events = ["cycles", "instructions"]' out >live
	kwork diff live hybrid --json >out
	check '(.event | is("cycles:P")), (.profile[] | select(.name == "leaf").after | at_least(1499))'
}

@test "a folded line's weight is its summed periods at a frequency, and its sample count at a fixed period" {
	record -e page-faults:u -F 1000 -o varied -- sh -c "$LOAD fault-rounds 8 20000; $LOAD runs 50 /bin/true" >/dev/null
	record -e page-faults:u -c 10 -o fixed -- "$FIXTURES/tree"
	by_comm() { awk '{ sum[$1] += $NF } END { for (comm in sum) print comm, sum[comm] }' | sort; }
	diff <(perf script -i varied -F comm,period | by_comm) <(kwork profile -i varied --format folded | tr ';' ' ' | by_comm)
	[ "$(kwork profile -i fixed --format folded | tr ';' ' ' | by_comm)" = "tree $(perf script -i fixed -F comm | wc -l)" ]
}

@test "with :S, periods add up to the counter's last reading, for each thread and each CPU" {
	printf '6.12\n%s\n' "$(uname -r)" | sort -C -V || skip "before Linux 6.12, no task inherits such an event"
	# Usage: counted FILE thread|cpu. Prints the sum of the last reading of each counter.
	counted() {
		perf report -D -i "$1" | awk -v each="$2" '/PERF_RECORD_SAMPLE/ { match($0, /[0-9]+\/[0-9]+:/); task = substr($0, RSTART, RLENGTH) }
			/^\.+ id .* value / { last[each == "thread" ? $3 task : $3] = $5 } END { for (key in last) print "0x" last[key] }' |
			tr -d , | xargs printf '%d\n' | jq -s add
	}
	record -e cpu-clock:S -C 1 -o cpu -- taskset -c 1 "$LOAD" spinners 2 100 >/dev/null
	kwork profile -i cpu --json >out
	check --argjson counted "$(counted cpu cpu)" 'total(stacks.periods[0]) | is($counted)'
	record -e cpu-clock:S -o threads -- taskset -c 1 sh -c "$LOAD spin 100 & exec $LOAD spin 100"
	kwork profile -i threads --json >out
	check --argjson counted "$(counted threads thread)" 'total(stacks.periods[0]) | at_least(1.5e8) | is($counted)'
}

@test "the kernel's and libraries' functions have perf's samples, across forks and execs" {
	record -g -e cpu-clock -F 2000 -o mixed -- sh -c "$LOAD udp 100000; $LOAD runs 50 /bin/true; $LOAD shares 50"
	for keys in comm,dso dso,symbol; do
		perf report --stdio -i mixed --no-children -g none -n -s $keys 2>/dev/null | flatten >theirs
		kwork profile --format perf -i mixed -n -s $keys | flatten >ours
		# kwork and perf differ in how they print unnamed code, and in which of the C library's aliases they prefer.
		diff <(grep -E 'kallsyms|load .*[a-z]$' theirs | grep -vE '0x|@plt|bpf_prog_') <(grep -E 'kallsyms|load .*[a-z]$' ours | grep -vE '0x|@plt|bpf_prog_')
	done
	grep -E '\[k\] .*udp' ours
}

@test "piped, compressed and directory-format files give the same profile" {
	kwork profile -i "$HOME/tree" -g --format folded >plain
	record_tree - -g | tee piped | kwork profile -i - --format folded | diff plain -
	kwork profile -i piped --format folded | diff plain -
	kwork profile -i - --format folded <"$HOME/tree" | diff plain -
	kwork profile -i <(cat "$HOME/tree") --format folded | diff plain -
	for flags in -z --threads '--threads -z' --threads=package --buildid-mmap; do
		# shellcheck disable=SC2086
		record_tree other -g $flags
		kwork profile -i other --format folded | diff plain -
		rm -r other
	done
	record_tree parts -g --threads
	kwork profile -i parts/data --format folded | diff plain -
	cp -r parts fewer
	rm "fewer/data.$(($(nproc --all) - 1))" parts/data.0
	run kwork profile -i fewer
	has_line 'fewer ends early'
	refused 1 'lacks its part parts/data.0' kwork profile -i parts
}

@test "the output is the same bytes for any number of threads, and no two race" {
	record -g -e page-faults -c 1 -m 8M -z -o many -- sh -c "$LOAD fault-rounds 8 20000 & $LOAD runs 20 /bin/true; wait" >/dev/null
	for flags in '-g --format perf' --json '--format folded -I 20ms'; do
		# shellcheck disable=SC2086
		kwork profile -i many -j 1 $flags >one
		for threads in 2 7; do
			# shellcheck disable=SC2086
			setarch -R "$ROOT/build/threaded/kwork" profile -i many -j $threads $flags >several
			cmp one several
		done
	done
	kwork profile -i many --json >out
	check 'samples(.leaf.name == "touch") | within(20000; 20001)'
}

@test "a recording converted from a perf.data gives the same profile, and diff reads both" {
	kwork profile -i "$HOME/tree" -o tree.kwork
	diff <(kwork profile -i "$HOME/tree" -g) <(kwork profile -i tree.kwork -g)
	record -g -e page-faults:u -c 1 -o twice -- sh -c "$FIXTURES/tree; $FIXTURES/tree"
	kwork diff tree.kwork twice --json >out
	check '.profile[] | select(.name == "leaf") | (.before | is(1499)), (.after | is(2998))'
}

@test "--time and -I split the samples exactly, by perf's seconds or by its wall clock" {
	record -e cpu-clock -k mono -o timed -- "$LOAD" shares 200
	mapfile -t times < <(perf script -i timed -F time --ns | tr -d ' :')
	kwork profile -i timed --time "${times[100]},${times[300]}" --json >out
	check '(samples(true) | is(200)), (.time | sub("\\.[0-9]*"; "") | fromdate | near(now; 1e-5))'
	kwork profile -i timed -I 30ms --json >out
	check -s --argjson all ${#times[@]} '(map(samples(true)) | add | is($all)), (.[0] | window | is(3e7))'
	kwork profile -i "$HOME/tree" --json >out
	check 'has("time") | is(false)'
	refused 1 'has no wall clock' kwork profile -i "$HOME/tree" --time 12:00,
	refused 1 'nothing lies within --time' kwork profile -i "$HOME/tree" --time +1h,
}

@test "fields after a stack dump are read, and so is a file with no times, but not one of the other byte order" {
	record_tree dumps --call-graph dwarf,256 --all-cgroups
	kwork profile -i dumps --json -s cgroup >out
	check --arg cgroup "$(sed -n 's/^0:://p' /proc/self/cgroup)" '(samples(.names[0] == "leaf") | is(1499)),
		([stacks.cgroup] | unique | is([$cgroup]))'
	{ printf 2ELIFREP && tail -c +9 dumps; } >swapped
	refused 1 'other byte order' kwork profile -i swapped
	record_tree untimed --per-thread --no-timestamp
	same_report untimed -n
	kwork profile -i untimed | grep '^# Note: The samples have no times'
}

@test "lost samples are counted once" {
	# The kernel reports a loss with the next sample that fits the same CPU's ring, so perf must empty it first.
	record -e page-faults:u -c 1 -m 1 -o lossy -- taskset -c 0 sh -c "kill -STOP \$PPID; $FIXTURES/tree; kill -CONT \$PPID
		while read -r _ _ state _ </proc/\$PPID/stat && [ \$state != S ]; do :; done; $FIXTURES/tree"
	lost=$(perf script -i lossy --show-lost-events 2>/dev/null | awk '/PERF_RECORD_LOST lost/ { sum += $NF } END { print sum }')
	kwork profile -i lossy --json >out
	check --argjson lost "$lost" '(.lost.records | at_least($lost)), (.lost.records + samples(true) | within(2 * 1737; 2 * 1737 + 500))'
}

@test "a truncated file gives what it holds, and a warning" {
	# perf writes one CPU's ring after another, so a task that moved may have its mappings in the second half.
	taskset -pc 0 $BASHPID
	record_tree whole -g
	record_tree - -g >piped
	for file in whole piped; do
		head -c $(($(stat -c %s "$file") / 2 | 1)) "$file" >half
		run --separate-stderr "$ROOT/build/sanitized/kwork" profile -i half --json -o out
		[ "$status" = 0 ]
		[[ $stderr == *'half ends early'* ]]
		check '(.lost.cut_files | is(1)), (samples(.leaf.name == "leaf") | within(500; 1498)),
			(.profile.events | is(["page-faults:u"]))'
	done
	head -c 200 "$HOME/tree" >stub
	refused 1 'before its first (record|sample)' kwork profile -i stub
}

@test "the file of a perf that was killed gives what it holds, and a warning" {
	for flags in -g -z; do
		run record $flags -e page-faults:u -c 1 -m 4 -o killed -- sh -c \
			"while [ \$(stat -c %s killed) -lt 30000 ]; do $FIXTURES/tree; done; kill -KILL \$PPID"
		kwork profile -i killed --json >out
		check '(.lost.cut_files | is(1)), (samples(.leaf.name == "leaf") | at_least(1))'
		rm killed
	done
}

@test "Ctrl-C stops the reading of a file at once" {
	mkfifo pipe
	background env --default-signal=INT "$KWORK" profile -i pipe
	exec 5>pipe
	record_tree - -g >&5
	kill -INT $!
	wait $! || status=$?
	[ "$status" = 130 ]
}
