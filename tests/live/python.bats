#!/usr/bin/env bats
# The frames of CPython, among the native ones.

source "$BATS_TEST_DIRNAME/../runtimes.bash"

SHOP=$ROOT/tests/fixtures/python

# bats test_tags=sanitized,threaded,runtimes
@test "Python functions get their shares of the time, with their files, in whole stacks" {
	for python in "${pythons[@]}"; do
		profile -- "$python" "$CASES" shares "$(host_or_guest 0.5 4)"
		check_shares
		check_runtime --arg file "$CASES" '(100 * samples(under("spin") and is_whole) / samples(under("spin")) | at_least(99)),
			([full_stacks | select(under("sixty") and under("spin")) | [.own[] | [.name, .object, .runtime]]] | unique
				| is([["spin", "sixty", "shares", "<module>"] | map([., $file, "python"])])),
			none(stacks | select(under("spin")).names[] | select(test("_PyEval_EvalFrame")))'
	done
}

# bats test_tags=runtimes
@test "Python frames stand among the native ones through a callback from C" {
	for python in "${pythons[@]}"; do
		profile -- "$python" "$CASES" callback "$(host_or_guest 0.1 1)"
		check_runtime '[stacks | select(under("spin") and is_whole) | [.names[] | split(".")[-1] | select(IN("spin", "compare", "qsort_r", "qsort", "callback", "<module>", "Py_RunMain"))]
			| map(sub("_r$"; "")) | if .[2] == .[3] then del(.[2]) else . end]
			| unique | is([["spin", "compare", "qsort", "callback", "<module>", "Py_RunMain"]])'
	done
}

@test "generators, tasks, constructors, threads and forked children have their callers" {
	for python in "${pythons[@]}"; do
		profile -- "$python" "$CASES" kinds 0.05
		check_runtime '[full_stacks | select(under("spin")) | [.own[].name | split(".")[-1]]] | unique | is([
			["spin", "__init__", "kinds", "<module>"],
			["spin", "größe", "kinds", "<module>"],
			(.[2] | (.[:4] | is(["spin", "handle", "serve", "_run"])) as $_ | (.[-3:] | is(["run", "kinds", "<module>"])) as $_ | .),
			["spin", "in_child", "kinds", "<module>"],
			["spin", "produce", "relay", "kinds", "<module>"],
			["spin", "sixty", "run", "_bootstrap_inner", "_bootstrap"]])'
	done
}

# bats test_tags=runtimes
@test "a stopped process has the frames and lines that Python itself gives" {
	for python in "${pythons[@]}"; do
		background "$python" "$CASES" parked 600 >truth
		eventually has_lines 1 truth
		kill -STOP $!
		kwork profile --off-cpu -T 0.1 --json -o out -p $!
		check_runtime --slurpfile truth truth '[full_stacks | select(.tid != .pid)
			| [.own[] | [.name, .object, (.srcline | split(":")[-1] | tonumber)]]] | unique | is($truth[0])'
		rm truth
	done
}

# bats test_tags=sanitized
@test "a code object at the address of a freed one has its own name, file and line" {
	for python in "${pythons[@]}"; do
		profile -s srcline -- "$python" "$CASES" reuse 0.4 >truth
		jq -e '.addresses < .functions / 10' truth
		check_runtime '(.lost.runtime_names | is(0)),
			([full_stacks | select(under("spin")).own[1:3]] | (map(.[1].object) | unique | length | at_least(300)),
				each((.[1].object[1:6] | tonumber) as $number | (.[0].name | is("marker\($number % 7)")),
					(.[1].name[1:] | tonumber | is($number / 2 | floor)), (.[1].srcline | is("file.py:\(2 + $number % 7)"))))'
		profile -- "$python" "$CASES" tenants 0.02
		check_runtime '[full_stacks | select(under("spin")).own[1].object[:3]] | unique | is([range(6) | "/\(.)/"])'
	done
}

@test "a cancelled task, a subinterpreter and a file name of another type have their frames" {
	for python in "${pythons[@]}"; do
		profile -- "$python" "$CASES" cancel 0.1
		check_runtime '[full_stacks | select(under("spin") and .names[-1] != "[no-unwind-table]") | [.own[:3][].name, .names[-1]]] | unique
			| is([["spin", "wait", "delegate", "_start"]])'
		profile -- "$python" "$CASES" subinterpreters 0.05
		check_runtime '[full_stacks | [.own[].name] | select(.[0] // "" | startswith("job"))] | unique
			| is([range(4) | ["job\(.)", "<module>", "subinterpreters", "<module>"]])'
		profile -- "$python" "$CASES" odd_file 0.05
		check_runtime '[full_stacks | select(under("spin")).own[1].name] | unique | is(["work"])'
	done
}

@test "long names and long line tables are read from the process" {
	for python in "${pythons[@]}"; do
		profile -s srcline -- "$python" "$CASES" long_line 0.1
		check_runtime '[full_stacks | select(under("spin")).own[1] | [.name, .object, .srcline]] | unique
			| is([["long" * 100, "/" + "dir/" * 200 + "far.py", "far.py:3002"]])'
	done
}

@test "a virtual environment, a shared libpython and a container have Python frames" {
	"${pythons[0]}" -m venv --without-pip --copies venv
	echo 'int Py_BytesMain(int, char **); int main(int count, char **words) { return Py_BytesMain(count, words); }' |
		cc -x c -o embedder - -l:libpython3.11.so.1.0
	mkdir inside
	for command in venv/bin/python 'env PYTHONHOME=/usr ./embedder'; do
		# shellcheck disable=SC2086
		profile -- $command "$CASES" shares 0.3
		check_shares
	done
	# The interpreter is on a file system that only its own namespaces have.
	profile -- unshare --mount --pid --fork sh -c "mount -t tmpfs -o size=16m small inside && cp /usr/bin/python3 inside &&
		PYTHONHOME=/usr exec inside/python3 $CASES shares 0.3"
	check_shares
}

# bats test_tags=sanitized
@test "corrupt frames give short stacks and no wrong name" {
	profile -- /usr/bin/python3 "$CASES" corrupt 0.05
	check_runtime '[full_stacks | select(under("burn_with"))] | (map(.names[-1]) | unique - ["_start", "[no-unwind-table]"] | is(["[bad-stack]", "[truncated]"])),
		([.[].own[].name] | unique - ["<module>"] | is(["corrupt", "corrupt.<locals>.burn_with"]))'
	profile -- "${pythons[0]}" "$CASES" deep 0.05
	check_runtime '[stacks | select(under("spin")).names[-1]] | unique | is(["[truncated]"])'
}

@test "the table names Python functions without -g, and options bring the native frames back" {
	for python in "${pythons[@]}"; do
		run -0 kwork profile -e cpu-clock -- "$python" "$CASES" shares 0.2
		has_line '^ +[1-9][0-9]\.[0-9]+% .* cases.py +\[\.\] spin$'
	done
	profile --no-runtimes -- "${pythons[0]}" "$CASES" shares 0.1
	check 'none(.profile.frames[] | select(.runtime)), (share(through("_PyEval_EvalFrameDefault")) | at_least(50))'
	profile --show-interpreter -- "${pythons[0]}" "$CASES" shares 0.1
	check 'share(.names[:2] == ["_PyEval_EvalFrameDefault", "spin"]) | at_least(10)'
}

@test "an unknown version gives native frames and one note that names it" {
	cp /usr/bin/python3 future
	read -r address < <(readelf -W --dyn-syms future | awk '$8 == "Py_Version" { print $2 }')
	read -r start < <(readelf -Wl future | awk '$1 == "LOAD" { print $3; exit }')
	printf '\143' | dd of=future bs=1 seek=$((0x$address - start + 2)) conv=notrunc 2>/dev/null
	unknown=("./future:Python 3.99")
	[ -z "${RUNTIMES:-}" ] ||
		unknown=("$RUNTIMES/python@3.8/bin/python:Python 3.8" "$RUNTIMES/python-freethreading@3.14/bin/python:Python 3.14 without the GIL")
	for python in "${unknown[@]}"; do
		profile -- sh -c "for _ in 1 2; do ${python%:*} $CASES shares 0.1; done" 2>err
		[ "$(grep -c "^${python##*:} shows only native frames" err)" = 1 ]
		check 'none(.profile.frames[] | select(.runtime)), (share(any(.names[]; startswith("_PyEval_EvalFrameDefault"))) | at_least(50))'
	done
}

# bats test_tags=threaded,runtimes
@test "a wait for the GIL is a lock sleep that names the holder" {
	for python in "${pythons[@]}"; do
		kwork offcpu --json -o out -- "$python" "$CASES" gil "$(host_or_guest 0.5 3)" >truth
		check --slurpfile truth truth '[sleeps("wanter")] | total(.[].total_ns) as $all
			| ($all | near($truth[0].held_ns; 30)), none(.[] | select(.idle or .kind == "timer") | select(.total_ns > $all / 20)),
			(total(.[] | select(.kind == "lock" and .waker == "holder" and .waker_tid == .pid).total_ns) / $all | at_least(0.85))'
	done
	kwork offcpu --no-runtimes --json -o out -- "${pythons[0]}" "$CASES" gil "$(host_or_guest 0.1 1)" >truth
	check '[sleeps("wanter")] | total(.[] | select(.waker_class | IN("irq", "softirq")).total_ns) / total(.[].total_ns) | at_least(0.5)'
}

@test "trace events, recordings, folded stacks and pprof files have Python frames" {
	line=$(grep -n 'time.sleep(seconds)' "$CASES" | cut -d: -f1)
	run -0 kwork timehist --state asleep -g --max-stack 40 --min 10ms -- "${pythons[0]}" "$CASES" naps 0.15
	has_line " <- nap \\(cases.py:$line\\) <- naps \\(cases.py:[0-9]+\\) <- <module> "
	kwork record --full -F 999 -o run.kwork -- sh -c "${pythons[0]} $CASES shares 0.3; ${pythons[0]} $CASES naps 0.1"
	kwork profile -i run.kwork --json >out
	check_shares
	run -0 kwork profile -i run.kwork --off-cpu -E 1000
	has_line "cases.py +\\[\\.\\] nap \\(cases.py:$line\\)$"
	kwork profile -i run.kwork --format folded | grep -F ';<module> (cases.py);shares (cases.py);sixty (cases.py);spin (cases.py) '
	kwork profile -i run.kwork -o run.pb.gz
	"$ROOT/build/peers/pprof" -symbolize=none -raw run.pb.gz | grep -E " sixty $CASES:"
}

start_gunicorn() {
	PYTHONPATH=$SHOP background /usr/bin/python3 -m gunicorn --bind 127.0.0.1:0 --workers 2 --threads 2 shop:app 2>log
	master=$!
	eventually grep -qs 'Listening at' log
	site=$(grep -oE '127.0.0.1:[0-9]+' log)
	eventually curl -sf --noproxy '*' "$site/page/1" -o /dev/null
	eventually grep -qE '^[0-9]+ [0-9]+' "/proc/$master/task/$master/children"
	read -ra workers < <(cat "/proc/$master/task/$master/children" && echo)
	started+=("${workers[@]}")
}

@test "98% of the stacks of gunicorn and Flask are whole and named, and a blocked endpoint shows its line" {
	start_gunicorn
	profile -p "${workers[0]},${workers[1]}" -- curl -sZ --parallel-max 4 --noproxy '*' "$site/{page,json}/50?[1-400]" >/dev/null 2>&1
	check_runtime '(100 * full_samples(is_whole and (.own | length > 0)) / samples(true) | at_least(98)),
		(share(through("Flask.wsgi_app") and through("find_rows")) | at_least(10))'
	kill -TTOU "$master"
	eventually [ ! -e "/proc/${workers[0]}" ]
	run -0 kwork profile --off-cpu -p "${workers[1]}" -- \
		sh -c "curl -s --noproxy '*' $site/restock & sleep 0.1; curl -s --noproxy '*' $site/order; wait"
	has_line "shop.py +\\[\\.\\] order \\(shop.py:$(grep -n 'waits here' "$SHOP/shop.py" | cut -d: -f1)\\)$"
}
