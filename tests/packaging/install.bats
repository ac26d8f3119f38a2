#!/usr/bin/env bats
# What `make install` and `make static` give, used from outside the checkout.

source "$BATS_TEST_DIRNAME/../helpers.bash"

STAGE="$BATS_FILE_TMPDIR/a stage"
SHARE=$STAGE/opt/kwork/share

setup_file() {
	MAKEFLAGS='' make -s -C "$ROOT" -o all -o pages install DESTDIR="$STAGE" PREFIX=/opt/kwork
	export PATH=$STAGE/opt/kwork/bin:$PATH
}

commands() {
	kwork --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'
}

# Reads --usage, which is independent of the manual pages and the completions.
options_of() {
	kwork "$1" --usage | grep -oE -- '\[--?[[:alnum:]?][-_[:alpha:]?]*' | tr -d '[' |
		sed -E '/^--/!{s/^-//; s/\?//; s/./-&\n/g}' | grep .
}

# Usage: bash_offers WORD... The last one is being typed.
bash_offers() {
	bash -c 'source "$1"; shift; COMP_WORDS=(kwork "$@") COMP_CWORD=$#
		_kwork kwork "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf "%s\n" "${COMPREPLY[@]}"' \
		- "$SHARE/bash-completion/completions/kwork" "$@"
}

zsh_offers() {
	timeout 60 zsh "$ROOT/tests/packaging/complete.zsh" "$SHARE/zsh/site-functions" "kwork $1"
}

@test "the manual pages and both completions know every command and option" {
	zsh_offers '' >zsh-commands
	for command in $(commands); do
		grep -qF "kwork\\-$command" "$SHARE/man/man1/kwork.1"
		bash_offers '' | grep -qx "$command"
		grep -qw "$command" zsh-commands
		groff -man -Tascii -P-cbou -rLL=500n -ww "$SHARE/man/man1/kwork-$command.1" >page 2>warnings
		[ ! -s warnings ]
		bash_offers "$command" - >bash
		zsh_offers "$command -" >zsh
		options_of "$command" >options
		has_lines 8 options
		while read -r option; do
			echo "$command $option"
			grep -qE -- "^ +(-[^ ]*( [A-Z]+)?, )*$option\\b" page
			grep -qx -- "$option" bash
			grep -qE -- "(^| )$option " zsh
		done <options
	done
}

@test "completions know the words of an option, also after a comma" {
	[ "$(bash_offers top --by name,cg)" = name,cgroup ]
	[ "$(bash_offers -k irq profile --format = fol)" = folded ]
	[ "$(bash_offers latency -s p9 | xargs)" = 'p90 p99 p999' ]
	zsh_offers 'top --by name,' | grep -w queuer
	zsh_offers 'profile --format ' | grep -w folded
}

@test "the units name the installed program, and the example alerts pass their tests" {
	grep -x 'ExecStart="/opt/kwork/bin/kwork" serve .*' "$STAGE/opt/kwork/lib/systemd/system/kwork-serve.service"
	"$ROOT/build/peers/promtool" test rules "$ROOT/tests/packaging/alerts.yml"
}

@test "the dashboard is installed, and its panels have their own ids and places, and use its variables" {
	cp "$SHARE/doc/kwork/packaging/dashboard.json" out
	check '(.panels | (map(.id) | unique | length) as $ids | (length | is($ids)),
			([.[].gridPos | [range(.x; .x + .w)] as $xs | [$xs, [range(.y; .y + .h)]] | combinations]
				| (map(.[0]) | max | is(23)), (length as $cells | unique | length | is($cells))),
			(map(select(.targets) | ., .targets[]) | each(.datasource.uid | is("${datasource}")))),
		([.panels[].targets[]?.expr | scan("[$]([a-z_]+)")[]] - [.templating.list[].name] | unique | is(["__rate_interval"]))'
}

@test "the static program runs top and profile in a guest that has only busybox" {
	mkdir -p root/{bin,proc,sys}
	cp /bin/busybox "$ROOT/build/static/kwork" root/bin
	cat >root/init <<-'EOF'
		#!/bin/busybox sh
		/bin/busybox --install -s /bin
		mount -t proc proc /proc
		mount -t sysfs sysfs /sys
		echo
		kwork top -T 0.2 | grep -q ' task  *kwork$' && echo ok top
		kwork profile -F 200 -g caller -- dd if=/proc/kallsyms of=/copy | grep -q '\[k\] vfs_read' && echo ok profile
		echo '# guest finished'
		poweroff -f
	EOF
	chmod +x root/init
	(cd root && find . | cpio --quiet -o -H newc -R 0:0 >../initramfs)
	cd "$ROOT"
	INITRAMFS=$BATS_TEST_TMPDIR/initramfs run -0 tests/vm/boot 6.12
	has_line '^ok .* top$'
	has_line '^ok .* profile$'
}

@test "uninstall leaves no file" {
	MAKEFLAGS='' make -s -C "$ROOT" uninstall DESTDIR="$STAGE" PREFIX=/opt/kwork
	[ -z "$(find "$STAGE" -type f)" ]
}
