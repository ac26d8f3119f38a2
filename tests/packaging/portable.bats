#!/usr/bin/env bats
# What a build needs on other distributions, and with other compilers.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# Runs the project's Makefile with an empty build directory.
make() {
	MAKEFLAGS=-s command make -C "$ROOT" BUILD="$PWD/build" "$@"
}

# Usage: newer_than LIBRARY_VERSION. Prints the symbols that kwork takes from a later version.
newer_than() {
	nm -D --undefined-only "$KWORK" | grep "@${1%_*}_[0-9]" | cat - <(echo "limit@$1") |
		sort -s -t @ -k 2V | sed '1,/^limit@/d'
}

# Usage: deps_on ID ID_LIKE GOAL... With a sudo and an apt-get that only print their arguments.
deps_on() {
	printf 'ID="%s"\nID_LIKE="%s"\n' "$1" "$2" >os-release
	mkdir -p bin
	printf '#!/bin/sh\necho ran apt-get "$@"\n' >bin/apt-get
	chmod +x bin/apt-get
	OS_RELEASE=$PWD/os-release PATH=$PWD/bin:$PATH make SUDO= deps "${@:3}"
}

# Usage: compile_unused OBJECT MAKE-ARGUMENT... Compiles a file that has an unused variable.
compile_unused() {
	make GENERATED= RUNTIME_HEADERS= VPATH="$PWD" "$PWD/build/$1" "${@:2}"
}

@test "kwork calls nothing newer than RHEL 9's glibc 2.34 and json-c 0.14" {
	newer_than GLIBC_2.33 | grep __libc_start_main
	run -0 newer_than GLIBC_2.34
	[ -z "$output" ]
	run -0 newer_than JSONC_0.14
	[ -z "$output" ]
}

@test "make deps installs on Debian, and elsewhere only prints the packages" {
	run -0 deps_on debian ''
	has_line '^ran apt-get install .* libbpf-dev .* bpftool'
	while IFS=: read -r id like pattern; do
		run -0 deps_on "$id" "$like"
		has_line "$pattern"
		[[ $output != *'ran apt-get'* ]]
	done <<-'END'
		fedora::^  dnf install .* elfutils-devel
		rhel:fedora:CRB
		rocky:rhel centos fedora:CRB
		rocky:rhel centos fedora:^  dnf install .* elfutils-devel
		opensuse-tumbleweed:opensuse suse:^  zypper install .* libdw-devel
		arch::^  pacman -S .* bpf
		ubuntu:debian:^  apt-get install .* linux-tools-common
		gentoo::Debian calls them
	END
	run -2 deps_on fedora '' test
	has_line 'need Debian 12'
}

@test "a warning does not stop a user's build, but stops the tests' build that follows it" {
	mkdir src
	echo 'static int unused;' | tee src/unused.c >src/unused.bpf.c
	for object in src/unused.o src/unused.bpf.o; do
		run -0 compile_unused $object
		has_line 'warning: .*unused'
		run -2 compile_unused $object WERROR=-Werror
		has_line 'error: .*unused'
	done
}

@test "each target that tests builds with -Werror" {
	for goal in test test-quick test-full; do
		run -2 make SUBMAKE='! echo' $goal
		has_line ' WERROR=-Werror '
	done
}
