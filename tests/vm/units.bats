#!/usr/bin/env bats
# The units under Debian's systemd, which runs as the first process of a PID namespace.

source "$BATS_TEST_DIRNAME/../helpers.bash"

UNITS=/etc/systemd/system

setup_file() {
	mkdir -p $UNITS/service.d /etc/default /run /var/log /var/tmp
	mount -t tmpfs run /run
	cp "$KWORK" /usr/bin
	cp "$ROOT"/packaging/*.service $UNITS
	for target in sysinit basic; do echo '[Unit]' >$UNITS/$target.target; done
	printf '[Service]\nStandardOutput=append:/run/log\n' >$UNITS/service.d/log.conf
	container='test' unshare --pid --fork --mount-proc systemd --unit=basic.target &>>/run/log 3>&- &
	eventually test -S /run/systemd/private
	tr -d ' ' <"/proc/$!/task/$!/children" >/run/manager
}

teardown_file() {
	kill -KILL "$(cat /run/manager)"
}

teardown() {
	stop_started
	cat /run/log
}

service() {
	nsenter -t "$(cat /run/manager)" -p -m systemctl "$@"
}

fetch() {
	wget -q -O out "http://127.0.0.1:$1"
}

records() {
	kwork blame -i "/var/log/private/kwork/$1" --json >out 2>/dev/null && check 'window | at_least(1e9)'
}

@test "kwork-serve takes its options, and answers" {
	echo 'SERVE_OPTIONS=--listen 127.0.0.1:9000' >/etc/default/kwork
	service start kwork-serve
	eventually fetch 9000/metrics
	grep -E '^kwork_cgroup_cpu_seconds_total\{cgroup="/system.slice/kwork-serve.service"} ' out
	service stop kwork-serve
	run -1 service is-failed kwork-serve
}

# Usage: add_docs_lines UNIT [SED-SCRIPT]
add_docs_lines() {
	mkdir -p "$UNITS/$1.service.d"
	sed -n '/^\[Service]/,/^```/p' "$ROOT/docs/serve.md" | grep -v '^`' | sed "${2:-}" >"$UNITS/$1.service.d/profile.conf"
	service daemon-reload
}

# Another user's process spins in code that only its JIT map names.
start_jit() {
	# shellcheck disable=SC2016
	background nsenter -t "$(cat /run/manager)" -p -m /usr/bin/setpriv --reuid=1234 --regid=1234 --clear-groups --pdeathsig=KILL \
		bash -c 'umask 77; echo 70000000 100 compiled_loop >/tmp/perf-$$.map; exec "$0" jit 600000' "$LOAD"
}

@test "with the unit overrides from the docs, kwork-serve's profiles have JIT symbols" {
	echo 'SERVE_OPTIONS=--profile' >/etc/default/kwork
	add_docs_lines kwork-serve
	service start kwork-serve
	eventually fetch 9477/metrics
	start_jit
	fetch '9477/debug/pprof/profile?seconds=3'
	zcat out >profile
	grep -qa schedule profile
	grep -qa compiled_loop profile
	service stop kwork-serve
	run -1 service is-failed kwork-serve
}

@test "under DynamicUser, kwork-serve says why JIT symbols are missing" {
	echo 'SERVE_OPTIONS=--profile' >/etc/default/kwork
	run -1 grep 'openat2 is blocked' /run/log
	add_docs_lines kwork-serve /^DynamicUser/d
	service start kwork-serve
	eventually fetch 9477/metrics
	start_jit
	fetch '9477/debug/pprof/profile?seconds=3'
	service stop kwork-serve
	grep 'openat2 is blocked' /run/log
	run -1 grep -qa compiled_loop <(zcat out)
}

@test "kwork-record records, and keeps the last file when it starts again" {
	service start kwork-record
	eventually records flight.kwork
	service restart kwork-record
	eventually records previous.kwork
	eventually records flight.kwork
	service stop kwork-record
	run -1 service is-failed kwork-record
}

# Usage: start_redis COMMAND. As root in a mount namespace of its own, the command prepares /home/alice.
start_redis() {
	background nsenter -t "$(cat /run/manager)" -p -m /usr/bin/unshare --mount bash -c \
		"mkdir -p /home/alice && $1 && cp /usr/bin/redis-server /home/alice && chown -R 1234 /home/alice && chmod -R go= /home/alice &&
		exec /usr/bin/setpriv --reuid=1234 --regid=1234 --clear-groups --pdeathsig=KILL \
			/home/alice/redis-server --bind 127.0.0.1 --save '' --enable-debug-command yes" >redis.log
	eventually redis-cli ping
	background redis-cli -r -1 -i 0.1 incr counter >/dev/null
}

# Usage: explains COMMAND EPISODE FUNCTION [KERNEL-FUNCTION]. Redis's slow log has the true time and length.
explains() {
	local ended us kernel=${4:+", (any(.stacks[].frames[]; .kernel and (.name | test(\"$4\"))) | is(true))"}
	read -r ended us < <(redis-cli --json slowlog get 100 | jq -r --arg name "$1" 'first(.[] | select(.[3][0] == $name)) | "\(.[1]) \(.[2])"')
	kwork why -i flight.kwork --json >out
	check "[.episodes[] | select(.victim.process == \"redis-server\" and .episode == \"$2\")] | max_by(.lost_ns) |
		(.end_ns - .start_ns | within($us * 900; $us * 1200)),
		(.time[:19] + \"Z\" | fromdate | within($ended - 2; $ended)),
		(any(.stacks[].frames[]; .name == \"$3\") | is(true)),
		(any(.stacks[].frames[]; .name == \"aeMain\") | is(true))$kernel"
}

# Usage: explains_stalls COMMAND. See start_redis.
explains_stalls() {
	rm -f /etc/default/kwork /var/log/private/kwork/*
	start_redis "$1"
	service start kwork-record
	eventually test -s /var/log/private/kwork/flight.kwork
	# An episode needs usual seconds to stand out from. Polling the file would make episodes of its own.
	sleep 30
	redis-cli eval 'local function now() local t = redis.call("time") return t[1] * 1e6 + t[2] end
		local stop = now() + 967000
		while now() < stop do for i = 1, 1000 do end end' 0
	sleep 3
	redis-cli debug sleep 0.398
	sleep 3
	eventually sh -c 'zcat /var/log/private/kwork/flight.kwork* | grep -q debugCommand'
	service kill -s STOP kwork-record
	cp /var/log/private/kwork/flight.kwork* .
	service stop kwork-record
	kwork why -i flight.kwork
	explains eval long_run evalGenericCommand
	explains debug stall debugCommand nanosleep
}

@test "kwork-record explains a long run and a sleep of another user's Redis, in a private /home" {
	explains_stalls true
}

@test "kwork-record explains them too if only Redis's mount namespace has its program" {
	explains_stalls 'mount -t tmpfs container /home/alice'
}

@test "with the lines from the docs, kwork-record has only the capabilities for measuring" {
	grep -o 'RECORD_OPTIONS=--[^`]*' "$ROOT/docs/install.md" >/etc/default/kwork
	mkdir $UNITS/kwork-record.service.d
	sed -n '/^\[Service]/,/^```/p' "$ROOT/docs/install.md" | grep -v '^`' >$UNITS/kwork-record.service.d/less.conf
	service daemon-reload
	rm /var/log/private/kwork/*
	service start kwork-record
	eventually records flight.kwork
	# CAP_SYS_NICE, CAP_PERFMON and CAP_BPF are the bits 23, 38 and 39.
	grep -E 'CapBnd:.0*c000800000$' "/proc/$(cat /run/manager)/root/proc/$(service show -P MainPID kwork-record)/status"
	service stop kwork-record
	rm -r $UNITS/kwork-record.service.d
	service daemon-reload
}

@test "kwork-record saves on USR2 and on its conditions, and what is pending when it stops" {
	has_saved() {
		grep -q "^Saved /var/log/kwork/flight-[0-9TZ]*-$1.kwork " /run/log
	}
	rm -f /etc/default/kwork /var/log/private/kwork/*
	service start kwork-record
	eventually has_windows 1 /var/log/private/kwork/flight.kwork
	service kill -s USR2 kwork-record
	eventually has_saved usr2
	[ "$(service show -P NRestarts kwork-record)" = 0 ]
	echo "RECORD_OPTIONS=--full --keep 6h --save-on 'sleeper:sleep>1s' --save-on 'memory:pressure>90%' --save-after 1h" >/etc/default/kwork
	service restart kwork-record
	eventually test -e /var/log/private/kwork/previous.kwork
	eventually has_windows 1 /var/log/private/kwork/flight.kwork
	nsenter -t "$(cat /run/manager)" -p -m "$LOAD" sleeps mutex 1 2000 >truth
	service stop kwork-record
	run -1 service is-failed kwork-record
	has_saved sleep
	grep "sleeper:$(jq .tid truth) .* Finding: .* blocked on a lock" /run/log
	[ "$(stat -c %a /var/log/private/kwork/flight-*.kwork | xargs)" = '600 600' ]
	kwork offcpu -i /var/log/private/kwork/flight-*-sleep.kwork -n sleeper --json >out
	check '[sleeps("sleeper") | select(.kind == "lock").max_ns] | max | at_least(1e9)'
}

@test "kwork-record survives a full disk, and a failed start loses no recording" {
	log=/var/log/private/kwork
	holds_incident() {
		kwork top -i "$log/$1" -n incident --json 2>/dev/null | grep -q '"comm":"incident"'
	}
	echo 'RECORD_OPTIONS=--blame --keep 1h -I 1' >/etc/default/kwork
	mkdir $UNITS/kwork-record.service.d
	printf '[Unit]\nStartLimitIntervalSec=0\n[Service]\nRestartSec=0.1\n' >$UNITS/kwork-record.service.d/fast.conf
	service daemon-reload
	nsenter -t "$(cat /run/manager)" -m mount -t tmpfs -o size=1m small $log
	log=/proc/$(cat /run/manager)/root$log
	service start kwork-record
	eventually has_windows 1 "$log/flight.kwork"
	fill_disk "$log"
	"$LOAD" named incident 100
	eventually grep -q 'No space left' /run/log
	rm "$log/filler"
	eventually holds_incident flight.kwork
	[ "$(service show -P NRestarts kwork-record)" = 0 ]

	# On a full disk, a recorder that runs would drop its oldest intervals.
	service kill -s STOP kwork-record
	fill_disk "$log"
	for starts in 1 2 3; do
		before=$(grep -c '^Measuring' /run/log)
		service kill -s KILL kwork-record
		eventually sh -c "[ \$(grep -c ^Measuring /run/log) -gt $before ]"
	done
	echo 'RECORD_OPTIONS=--mistyped' >/etc/default/kwork
	service kill -s KILL kwork-record
	eventually sh -c "[ \$(grep -c mistyped /run/log) -ge $starts ]"
	service stop kwork-record
	holds_incident previous.kwork
	nsenter -t "$(cat /run/manager)" -m umount /var/log/private/kwork
}

@test "with the unit overrides from the docs, kwork-record has JIT symbols too" {
	has_name() {
		kwork profile -i "/proc/$(cat /run/manager)/root/var/log/kwork/flight.kwork" --format folded 2>/dev/null | grep -q compiled_loop
	}
	echo 'RECORD_OPTIONS=--profile -F 99 -I 1' >/etc/default/kwork
	add_docs_lines kwork-record
	service start kwork-record
	start_jit
	eventually has_name
	service stop kwork-record
}
