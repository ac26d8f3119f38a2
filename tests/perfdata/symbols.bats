#!/usr/bin/env bats
# Where the names in a perf.data come from, and that a wrong file is never used without a note.

source "$BATS_TEST_DIRNAME/perf.bash"

# Usage: record_spinner PROGRAM [FLAG...]
record_spinner() {
	record -e cpu-clock:u -o data "${@:2}" -- "$1" 50 >/dev/null
}

record_kernel() {
	record -g -e cpu-clock:k -o data "$@" -- "$LOAD" udp 30000
}

# Usage: hottest FLAG... Prints the function with the most samples. Notes go to `err`.
hottest() {
	kwork profile -i data -s symbol -E 1 "$@" >out 2>err
	grep '^#' out | cut -c 3- >>err
	awk '!/^#/ { print $3 }' out
}

@test "a replaced binary's names come from the cache or --symfs, or else are left out with a note" {
	cp "$FIXTURES/spinner" program
	record_spinner ./program
	cp --remove-destination "$FIXTURES/other" program
	[ "$(hottest)" = hot_loop ]
	mv "$HOME/.debug" moved
	[ "$(hottest --buildid-dir moved)" = hot_loop ]
	[[ $(hottest) == program+0x* ]]
	grep "$PWD/program is not the file that was recorded" err
	tr -s ' \n' ' ' <err | grep -F "Lost: 1 file ($PWD/program) had been deleted or changed"
	install -D "$FIXTURES/spinner" "root/$PWD/program"
	[ "$(hottest --symfs root)" = hot_loop ]
	cp "$FIXTURES/other" "root/$PWD/program"
	[[ $(hottest --symfs root) == program+0x* ]]
}

@test "the cache's debug file names a stripped binary" {
	record_spinner "$FIXTURES/stripped"
	id=$(<"$FIXTURES/spinner.id")
	cp "$FIXTURES/spinner.debug" "$HOME/.debug/.build-id/${id:0:2}/${id:2}/debug"
	[ "$(hottest)" = hot_loop ]
	rm -r "$HOME/.debug"
	[[ $(hottest) == stripped+0x* ]]
}

@test "without build ids, a binary is used only if it is unmodified, and a note says so" {
	cp "$FIXTURES/spinner" program
	record_spinner ./program -B
	[ "$(hottest)" = hot_loop ]
	grep '^Note: The file has no build id' err
	overwrite() {
		cat "$FIXTURES/other" >program && [ program -nt data ]
	}
	eventually overwrite
	[[ $(hottest) == program+0x* ]]
	grep 'is not the file that was recorded' err
}

@test "a path that held two binaries gives neither the other's names" {
	cp "$FIXTURES/spinner" program
	record -e cpu-clock:u -o data -- sh -c \
		"./program 80; cp $FIXTURES/other next; mv next program; ./program 20" >/dev/null
	[[ $(hottest) == program+0x* ]]
}

@test "a mapping with a relative name is a file, as it is for perf" {
	cp "$FIXTURES/spinner" program
	record_spinner ./program -N
	rewrite data "$PWD/program" ".$(printf %${#PWD}s '' | tr ' ' /)program"
	samples=$(perf report -i data --stdio -n -s dso | awk '$3 == "program" { print $2 }')
	kwork profile -i data --json >out
	check --argjson samples "$samples" 'samples(.leaf.object // "" | test("^\\./+program$")) | is($samples)'
	[ "$(hottest)" = hot_loop ]
	mkdir root
	mv program root
	[ "$(hottest --symfs root)" = hot_loop ]
}

@test "a vDSO with no build id is named on the same kernel, and counts as lost on another" {
	for flag in --buildid-mmap -B; do
		record -e cpu-clock:u -o data $flag -- "$LOAD" clock 200
		samples=$(perf report -i data --stdio -n -s dso,symbol | awk '$3 == "[vdso]" && /clock_gettime/ { sum += $2 } END { print sum }')
		kwork profile -i data --json >out
		check --argjson samples "$samples" '(.lost.files | is(0)),
			(samples(.leaf | .object == "[vdso]" and (.name | test("clock_gettime"))) | at_least(1) | is($samples))'
	done
	rewrite data "$(uname -r)" "$(uname -r | tr 0-9 1-90)"
	kwork profile -i data --json >out
	check '(.lost.files | is(1)), ([stacks.leaf | select(.object == "[vdso]")] | each(.name | startswith("[vdso]+0x") | is(true)))'
}

@test "without root, kernel symbols come from the cache or --kallsyms, relocated to the recorded boot" {
	record_kernel --buildid-all
	kwork profile -i data -n --format folded >wanted
	grep -q udp wanted
	as_nobody profile -i data --format folded | diff wanted -
	rm -r "$HOME/.debug"
	sed 's/^ffff/fffe/' /proc/kallsyms >elsewhere
	as_nobody profile -i data --format folded --kallsyms elsewhere 2>err | diff wanted -
	run -1 grep -i kernel err
}

@test "another kernel's symbols are never used without a note" {
	record_kernel -N
	kwork profile -i data --format folded >wanted
	id=$(perf buildid-list -k -i data)
	node -e 'const fs = require("fs"), data = fs.readFileSync("data");
		data[data.lastIndexOf(Buffer.from(process.argv[1], "hex"))]++;
		fs.writeFileSync("data", data)' "$id"
	[ "$(hottest)" = '[unknown]' ]
	grep '^Lost: .* kernel locations had no name' err
	[ "$(hottest --vmlinux "$LOAD")" = '[unknown]' ]
	grep 'load is not the recorded kernel' err
	kwork profile -i data --format folded --kallsyms /proc/kallsyms | diff wanted -
	sed -E 's/^[0-9a-f]*( . _e(text|data))$/fffffffffffff000\1/' /proc/kallsyms >larger
	hottest --kallsyms larger
	grep 'larger is not of the recorded kernel' err
}

@test "--vmlinux gives kernel symbols if its build id matches" {
	record_kernel -N
	cat >kernel.s <<-EOF
		.section .kernel, "awx", %nobits
		.globl _text, whole_kernel, far_end
		_text: .skip 1
		whole_kernel: .skip 0x8000000
		far_end: .skip 1
	EOF
	cc -nostdlib -static -e _text -Wl,--build-id="0x$(perf buildid-list -k -i data)" -o vmlinux kernel.s 2>/dev/null
	[ "$(hottest --vmlinux vmlinux)" = whole_kernel ]
}

@test "the symbol options need -i, and a path that exists" {
	refused 2 'are for a perf.data; add -i' kwork profile --symfs /
	refused 2 '--kallsyms: cannot open absent' kwork profile -i data --kallsyms absent
	refused 2 'is not a directory' kwork profile -i data --symfs "$LOAD"
	refused 2 'not a whole number from 1' kwork profile -i data -j 0
}
