#!/usr/bin/env bats
# Builds with conda-forge's newest compilers, against glibc 2.34 and RHEL 9's kernel headers. The
# programs stay in build/new-gcc and build/new-clang, and tests/run loads the latter on Linux 6.1.

source "$BATS_TEST_DIRNAME/../helpers.bash"

COMPILERS=$ROOT/build/peers/compilers
INCLUDE=$BATS_FILE_TMPDIR/include

# Debian's headers of the other libraries, with libiberty's where Red Hat has them.
setup_file() {
	cp -rs /usr/include "$INCLUDE"
	dpkg -L libc6-dev linux-libc-dev libjson-c-dev | sed -n "s|^/usr/include/\\(.*\\.h\\)\$|$INCLUDE/\\1|p" | xargs rm -f
	rm -r "$INCLUDE/libiberty"
	cp /usr/include/libiberty/* "$INCLUDE"
}

# Usage: builds_with gcc|clang MAKE-ARGUMENT... Debian's libraries themselves need a newer glibc.
builds_with() {
	local build=build/new-$1 libc=("$COMPILERS"/*/sysroot/usr/lib64)
	rm -rf "${ROOT:?}/$build"
	MAKEFLAGS='' make -s -j"$(nproc)" -C "$ROOT" BUILD="$build" WERROR=-Werror CC="$COMPILERS/bin/$1" "${@:2}" \
		CPPFLAGS="-idirafter $INCLUDE" \
		LDFLAGS="-L${libc[0]} -L$COMPILERS/lib -L/usr/lib/$(gcc -print-multiarch) -Wl,--allow-shlib-undefined"
	grep -F "$INCLUDE/demangle.h" "$ROOT/$build/src/symbols/demangle.d"
	"$ROOT/$build/kwork" profile --json -- "$FIXTURES/cxx" 200 >out
	check 'share(.leaf.name == "shape::circle::area" and .names[-1] == "_start") | at_least(50)'
}

@test "the newest gcc builds kwork for glibc 2.34 without a warning" {
	builds_with gcc
}

@test "the newest clang builds kwork and its BPF programs for glibc 2.34 without a warning" {
	builds_with clang CLANG="$COMPILERS/bin/clang"
}
