#!/usr/bin/env bats
# Files and names that another user controls, which kwork reads as root.
# bats file_tags=sanitized

source "$BATS_TEST_DIRNAME/../helpers.bash"

profile() {
	timeout -s KILL 60 "$KWORK" profile --json -o out "$@"
}

is_named() {
	check --arg name "$1" 'share(.leaf.name == $name) | at_least(30)'
}

is_nameless() {
	check '(samples(true) | at_least(20)), (samples(.leaf.name | test("^(hot_loop|secret)$")) | is(0))'
}

@test "a debug link to a FIFO, a device or a huge file is ignored" {
	cp "$FIXTURES/linked" .
	mkdir .debug
	mkfifo spinner.debug
	ln -s /dev/zero .debug/spinner.debug
	profile -- ./linked 100
	is_nameless
	rm spinner.debug
	cp "$FIXTURES/spinner.debug" .
	profile -- ./linked 100
	is_named hot_loop
	truncate -s 1T spinner.debug
	profile -- ./linked 100
	is_nameless
}

@test "a debug file's dwz alt file is read, unless it is a FIFO" {
	cp "$FIXTURES/spinner" first
	cp "$FIXTURES/spinner" second
	dwz -m shared -M "$PWD/shared" first second
	profile -s srcline -- ./first 100
	check 'share(.leaf.srcline // "" | startswith("spinner.c:")) | at_least(30)'
	rm shared
	mkfifo shared
	profile -s srcline --inline -- ./first 100
	is_named hot_loop
}

@test "a debug link is not followed to a file that the program's owner cannot read" {
	mkdir -m 755 open
	mkdir -m 700 open/closed
	cp "$FIXTURES/linked" open
	cp "$FIXTURES/spinner.debug" open/closed
	ln -s closed/spinner.debug open
	chown 65534:65534 open/linked
	in_tmp="mount --bind open /mnt && exec $KWORK profile --json -o out -- /mnt/linked 100"
	unshare --mount sh -c "$in_tmp"
	is_nameless
	chmod 755 open/closed
	unshare --mount sh -c "$in_tmp"
	is_named hot_loop
}

@test "a symlink is resolved inside the container's root, and cannot leave it" {
	mkdir -p "root$PWD"
	cp "$FIXTURES/linked-static" root/program
	cp "$FIXTURES/static.debug" outside
	ln -s "$PWD/outside" root/static.debug
	profile -- chroot root /program 400
	is_nameless
	cp outside "root$PWD"
	profile -- chroot root /program 400
	is_named hot_loop
}

# Usage: with_map COMMAND. Runs COMMAND to create "$map", then profiles JIT code that runs as nobody.
with_map() {
	echo '70000000 1000 secret' >secret
	mkdir -p tmp
	unshare --mount bash -c "mount --bind tmp /tmp; exec \"\$@\"" - timeout -s KILL 60 /proc/self/fd/9 profile --json -- bash -c \
		"map=tmp/perf-\$\$.map; $1; exec setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/8 jit 400" \
		9<"$KWORK" 8<"$LOAD" >out
}

# bats test_tags=slow
@test "a JIT's perf map is read only if it is a regular file owned by the process's user" {
	# shellcheck disable=SC2016
	{
		with_map 'install -o 65534 -m 600 secret $map'
		is_named secret
		for trap in 'mkfifo $map' 'cp secret tmp/target; ln -s target $map' 'install -m 600 secret $map' \
			'ln secret $map' 'install -o 1234 secret $map' 'cp secret $map; truncate -s 1T $map'; do
			with_map "$trap"
			is_nameless
		done
	}
}

@test "a name that would take too long to demangle stays mangled" {
	profile -- "$FIXTURES/endless-name" 100
	check 'share(.leaf.name | startswith("_Z1fI")) | at_least(30)'
}

@test "hostile names of cgroups, files and functions are escaped in every format" {
	make_cgroups
	name=$'=a b,"c";<b>\033[2J\xff'
	mkdir "$cgroup/$name"
	objcopy --redefine-sym "hot_loop=$name"$'\nx' "$FIXTURES/spinner" "$name"$'\nx'
	kwork record --profile --blame -o run.kwork -- \
		sh -c 'echo 0 >"$1/cgroup.procs"; taskset -c 1 "$2" 100 & taskset -c 1 "$2" 100; wait' - "$cgroup/$name" "./$name"$'\nx'
	eventually rmdir "$cgroup/$name"
	for view in 'top --by cgroup --format '{table,perf,csv,json} 'blame --by cgroup --format '{table,csv,json} \
		'timehist -k sched --format '{table,perf,csv,json} 'profile -g -s symbol --format '{table,csv,json,folded,html} \
		'profile -s '{dso,cgroup}' --format '{table,csv}; do
		# shellcheck disable=SC2086
		kwork $view -i run.kwork >out
		echo "$view"
		run -1 env LC_ALL=C grep -E $'[\033\xff]|^x' out
		[[ $view != *csv ]] || run -1 grep -E '(^|,)"?=' out
		grep -qE '\\+x1b\[2' out
		[[ $view != *json ]] || jq -e . out >/dev/null
		[[ $view != *html ]] || run -1 grep -F '<b>' out
	done
	kwork diff run.kwork run.kwork -E 0 >out
	run -1 env LC_ALL=C grep $'[\033\xff]' out
}
