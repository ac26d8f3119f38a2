#!/usr/bin/env bats
# Each way to build and install, from a clone of the last commit. These take minutes.

source "$BATS_TEST_DIRNAME/../helpers.bash"

CLONE=$BATS_FILE_TMPDIR/clone
MAKEFLAGS=-sj$(nproc)
export MAKEFLAGS

setup_file() {
	git clone -q "file://$ROOT" "$CLONE"
}

works() {
	"$1" --version | grep -E "^kwork [0-9.]+ \\($(git -C "$CLONE" describe --always)\\)\$"
	"$1" top --json -- "$LOAD" udp 100 >out
	check 'runs("NET_RX") | at_least(100)'
	"$1" profile --json -- "$FIXTURES/spinner" 200 >out
	check 'share(.leaf.name == "hot_loop" and .names[-1] == "_start") | at_least(50)'
}

@test "a clone installs under a prefix, and builds the static program" {
	make -C "$CLONE" install static PREFIX="$PWD/prefix"
	works prefix/bin/kwork
	works "$CLONE/build/static/kwork"
	MANPATH=prefix/share/man systemd-analyze verify prefix/lib/systemd/system/*.service
	systemd-analyze security --offline=true --threshold=30 prefix/lib/systemd/system/*.service >/dev/null
}

@test "the source archive builds without git, and with Debian's newest clang without a warning" {
	make -C "$CLONE" dist
	tar -xf "$CLONE"/build/kwork-*.tar.gz
	mv kwork-*/ source
	mkdir bin
	ln -s /bin/false bin/git
	newest=$(compgen -c | grep -E '^clang-[0-9]+$' | sort -V | tail -n 1)
	for compiler in clang "$newest"; do
		PATH=$PWD/bin:$PATH make -C source CC="$compiler" CLANG="$compiler" BUILD="by-$compiler" 2>warnings
		[ ! -s warnings ]
		works "source/by-$compiler/kwork"
		"source/by-$compiler/kwork" check
	done
}

@test "lintian passes the package, which needs only libraries and enables no service" {
	make -C "$CLONE" deb
	package=("$CLONE"/build/deb/kwork_*.deb)
	lintian --allow-root --fail-on error,warning "$CLONE"/build/deb/*.changes
	run -1 grep -v '^ *\(lib\|zlib\)' <(dpkg-deb --field "${package[0]}" Depends | tr , '\n')
	dpkg-deb --raw-extract "${package[0]}" root
	run -1 grep -E 'deb-systemd-invoke.* start|was-enabled defaults to true' root/DEBIAN/postinst
	works root/usr/bin/kwork
}

@test "the program links with link-time optimization, as Ubuntu's packages do, and has its pages" {
	make -C "$CLONE" BUILD=lto CFLAGS='-O2 -flto=auto -ffat-lto-objects' lto/kwork
	works "$CLONE/lto/kwork"
	for command in why profile; do
		bundled=$CLONE/lto/html/$command.html
		"$CLONE/lto/kwork" "$command" -o out.html -- "$FIXTURES/spinner" 200
		cmp --bytes="$(stat -c %s "$bundled")" "$bundled" out.html
		rm out.html
	done
}
