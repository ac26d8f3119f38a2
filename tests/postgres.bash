# shellcheck shell=bash
# Runs Debian's PostgreSQL for the tests of one file. It listens on no port.

as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# The server refuses to run as root, and others may not be able to enter the checkout.
setup_file() {
	[ -z "${KWORK_GUEST:-}" ] || skip "a guest has no PostgreSQL"
	export PGHOST PGUSER=test PGDATABASE=postgres LC_ALL=C
	PGHOST=$(mktemp -d -p /var/tmp)
	cp -r "$ROOT/build/peers/postgresql/usr" "$PGHOST"
	chown 65534 "$PGHOST"
	cd "$PGHOST" || return
	PATH=$PGHOST/usr/lib/postgresql/15/bin:$PATH
	as_nobody initdb --no-sync -A trust -U test data >/dev/null
	as_nobody pg_ctl start -s -w -D data -l log -o "-k $PGHOST -c listen_addresses= -c jit=off" 3>&-
	sql 'create table account (id int, balance int); insert into account values (1, 0)'
}

teardown_file() {
	[ -n "${PGHOST:-}" ] || return 0
	as_nobody pg_ctl stop -s -D "$PGHOST/data" -m immediate
	rm -r "$PGHOST"
}

sql() {
	psql -qAt -c "$1"
}
