#!/usr/bin/env bats
# kwork serve on loopback, read by curl, promtool, Prometheus and pprof.
# bats file_tags=sanitized

source "$BATS_TEST_DIRNAME/../helpers.bash"

PEERS=$ROOT/build/peers

setup() {
	[ -z "${KWORK_GUEST:-}" ] || skip "a guest has no Prometheus"
	cd "$BATS_TEST_TMPDIR" || return
}

# Starts kwork serve, and sets $address.
start_server() {
	start_kwork serve --listen 127.0.0.1:0 "$@"
	find_address
}

find_address() {
	address=$(grep -oE '127.0.0.1:[0-9]+' err)
}

get() {
	curl --silent --noproxy '*' "$@"
}

scrape() {
	get --fail "$address/metrics" >"${1:-metrics}"
}

# Makes the cgroup $container. From now on kwork sees the test's own /var/log, where a kubelet names it.
make_container() {
	make_cgroups
	container=$cgroup/inner/crio-$(printf %064d 1).scope
	mkdir -p "$container" node/containers
	touch "node/containers/web_shop_app-$(printf %064d 1).log"
	printf '#!/bin/sh\nexec unshare --mount sh -c %s %s "$@"\n' "'mount --bind $PWD/node /var/log && exec \"\$0\" \"\$@\"'" "$KWORK" >on-node
	chmod +x on-node
	KWORK=$PWD/on-node
}

remove_cgroups() {
	[ -z "${cgroup:-}" ] || eventually find "$cgroup" -depth -type d -delete
}

# Usage: start_prometheus TARGETS. Sets $port.
start_prometheus() {
	echo "scrape_configs: [{job_name: kwork, scrape_interval: 250ms, static_configs: [{targets: [$1]}]}]" >config
	background "$PEERS/prometheus" --config.file config --web.listen-address 127.0.0.1:0 --storage.tsdb.path data \
		--scrape.discovery-reload-interval 100ms 2>log
	eventually grep -q 'Listening on' log
	port=$(grep 'Listening on' log | grep -oE '[0-9]+$')
}

# Usage: sum_of PATTERN [FILE]
sum_of() {
	grep -E "$1" "${2:-metrics}" | awk '{ sum += $NF } END { printf "%.9g\n", sum }'
}

holds() {
	echo "$1"
	awk "BEGIN { exit !($1) }"
}

# Usage: never_fall FILE...
never_fall() {
	awk '!/^#/ { value = $NF; $NF = ""; if ($0 in last && value + 0 < last[$0]) { print "fell: " $0; bad = 1 } last[$0] = value + 0 }
		END { exit bad }' "$@"
}

status_of() {
	get -o /dev/null -w '%{http_code}' "$@"
}

# bats test_tags=threaded
@test "a scrape includes everything before it, and passes promtool" {
	make_cgroups
	hostile=$'a"b\\c}\033\xff'
	mkdir "$cgroup/$hostile"
	start_server --per-cpu
	scrape before
	taskset -c 1 "$LOAD" udp 3000
	taskset -c 1 sh -c 'echo 0 >"$1/cgroup.procs"; exec "$2" spin 200' - "$cgroup/$hostile" "$LOAD" &
	taskset -c 1 sh -c "echo 0 >$cgroup/inner/cgroup.procs; exec $LOAD spin 200"
	wait $!
	eventually rmdir "$cgroup/$hostile"
	scrape
	"$PEERS/promtool" check metrics <./metrics
	never_fall before metrics
	runs='^kwork_work_runtime_seconds_count.*NET_RX'
	holds "(n = $(sum_of "$runs") - $(sum_of "$runs" before)) >= 3000 && n < 3200"
	holds "(s = $(sum_of '^kwork_cgroup_cpu_seconds_total.*/inner"')) > 0.19 && s < 0.4"
	holds "$(sum_of '^kwork_blame_seconds_total.cgroup="[^"]*/inner",class="task",culprit="[^"]*/a\\"b\\\\c\}\\\\x1b\\\\xff"') > 0.1"
	holds "$(sum_of '^kwork_cpu_seconds_total.*cpu="0"') - $(sum_of '^kwork_cpu_seconds_total.*cpu="1"') < 1e-6"
	stop_kwork
}

# bats test_tags=slow
@test "while a thousand cgroups come and go, the series keep to their cap and no time is lost" {
	make_cgroups
	start_server --max-cgroups 20
	for round in {0..9}; do
		for name in "$cgroup/$round"{0..99}; do
			mkdir "$name"
			(echo 0 >"$name/cgroup.procs")
		done
		eventually rmdir "$cgroup/$round"[0-9]*
		scrape "metrics$round"
	done
	never_fall metrics?
	[ "$(grep -c '^kwork_cgroup_cpu_seconds_total' metrics9)" = 21 ]
	holds "$(sum_of '^kwork_runqueue_latency_seconds_count.cgroup="other"' metrics9) > 0"
	# Stolen time is in the CPUs' task time, and in no cgroup's.
	holds "(d = $(sum_of '^kwork_cpu_seconds_total.class="task"' metrics9) - \
		$(sum_of '^kwork_(cgroup_cpu_seconds_total|work_cpu_seconds_total.class="workqueue")' metrics9)) > -0.02 && \
		d < 0.02 + $(sum_of '^kwork_cpu_steal_seconds_total' metrics9)"
}

@test "by default serve listens on loopback, offers no profiles, and keeps one capability in every thread" {
	start_kwork serve
	find_address
	[ "$address" = 127.0.0.1:9477 ]
	scrape
	[ "$(status_of "$address/debug/pprof/profile?seconds=1")" = 404 ]
	[ "$(sed -nE 's/^Cap(Prm|Eff):.//p' /proc/"$measuring"/task/*/status | sort -u)" = 0000000000800000 ]
	refused 1 'cannot listen on 127.0.0.1, port 9477: Address already in use' kwork serve
	stop_kwork TERM
}

# bats test_tags=threaded
@test "pprof pulls a profile, one at a time and no longer than the cap" {
	background "$FIXTURES/frames" churn 60000
	start_server --profile -p $!
	# Each thread, and the process that opens files, has dropped the same capabilities.
	[ "$(sed -n 's/^CapEff:.//p' /proc/"$measuring"/task/*/status "/proc/$(xargs <"/proc/$measuring/task/$measuring/children")/status" | sort -u | wc -l)" = 1 ]
	route=$address/debug/pprof/profile
	for seconds in 301 0 -1 1x 99999999999999999999999; do
		[ "$(status_of "$route?seconds=$seconds")" = 400 ]
	done
	run -0 env PPROF_TMPDIR="$PWD" no_proxy='*' "$PEERS/pprof" -symbolize=none -top -cum -seconds 1 "http://$route"
	has_line '%  churn$'
	has_line '%  _start$'
	background curl --silent --noproxy '*' "$route?seconds=300"
	eventually bash -c "grep -qs '^link_type:.perf' /proc/$measuring/fdinfo/*"
	[ "$(status_of "$route?seconds=1")" = 409 ]
	scrape
	stop_kwork
}

# bats test_tags=slow
@test "slow, numerous and oversized requests use bounded resources, and collection continues" {
	start_server
	scrape before
	[ "$(status_of -H "X: $(printf %09000d 0)" "$address/metrics")" != 200 ]
	[ "$(status_of -X GET --data-binary @"$LOAD" "$address/metrics")" != 200 ]
	files=$(find "/proc/$measuring/fd" | wc -l)
	background bash -c "for _ in {1..250}; do exec {fd}<>/dev/tcp/${address/://} && printf 'GET /metrics HTTP/1.1\r\nX: ' >&\$fd; done
		touch crowded; exec sleep 600"
	eventually test -e crowded
	"$LOAD" udp 3000
	(($(find "/proc/$measuring/fd" | wc -l) <= files + 130))
	kill $!
	get -H 'Connection: close' --parallel --parallel-max 100 --parallel-immediate "$address/metrics?[1-300]" >/dev/null
	scrape
	holds "$(sum_of '^kwork_work_runtime_seconds_count.*NET_RX') > 3000"
	stop_kwork
}

# bats test_tags=slow
@test "Prometheus scrapes two servers: it counts the softirqs, and its quantile is that of kwork latency" {
	query() {
		get --fail "127.0.0.1:$port/api/v1/query" --data-urlencode "query=$1" | jq -c '[.data.result[].value[1] | tonumber]' >out
	}
	comes_true() {
		query "$1" && [ "$(jq length out)" = 2 ]
	}
	make_container
	for _ in 1 2; do
		start_server --off-cpu
		targets+=${targets:+,}\"$address\"
	done
	start_prometheus "$targets"
	sh -c "echo 0 >$container/cgroup.procs; exec $LOAD spin 10"
	runs='kwork_work_runtime_seconds_count{name="NET_RX"}'
	eventually comes_true "$runs"
	kwork latency -k softirq --by name --json -- "$LOAD" udp 100000 >waits
	eventually comes_true "$runs - min_over_time(${runs}[5m]) >= 100000"
	check 'each(within(100000; 103000))'
	query 'histogram_quantile(0.5, sum by (instance, le) (increase(kwork_work_latency_seconds_bucket{name="NET_RX"}[5m])))'
	check --slurpfile latency waits '($latency[0] | work("NET_RX").latency.p50_ns) as $ours | (length | is(2)),
		each(. * 1e9 | within($ours / 4; $ours * 4))'
	mapfile -t queries < <(awk '/^```promql/ { getline; print }' "$ROOT/docs/serve.md")
	((${#queries[@]} > 4))
	for promql in "${queries[@]}"; do
		query "$promql"
		check 'length | at_least(1)'
	done
}

# Usage: draw INSTANCE QUERY. Fills in the variables and asks for the last seconds, as Grafana does.
draw() {
	local query=${2//\$__rate_interval/1m}
	query=${query//\$cgroup/.+}
	get --fail-with-body "127.0.0.1:$port/api/v1/query_range" --data-urlencode "query=${query//\$instance/$1}" \
		-d "start=$((EPOCHSECONDS - 5))&end=$((EPOCHSECONDS + 1))&step=1" >out || { cat out && false; }
}

has_series() {
	draw .+ "$1" && [ "$(jq '.data.result | length' out)" != 0 ]
}

# bats test_tags=slow
@test "each query of the Grafana dashboard gives numbers in Prometheus, for the chosen instance only" {
	dashboard=$ROOT/packaging/dashboard.json
	make_container
	start_server --off-cpu
	start_prometheus "\"$address\""
	eventually has_series kwork_build_info
	# A rate needs two scrapes of a series, with some load between them.
	for _ in 1 2; do
		taskset -c 1 sh -c "echo 0 >$container/cgroup.procs; $LOAD spinners 2 30; $LOAD sleeps flock 2 20; $LOAD udp 100" >/dev/null
		eventually has_series 'rate(kwork_blame_seconds_total{cgroup=~".*/crio-0+1.scope"}[1m])'
	done
	mapfile -t targets < <(jq -c '.panels[].targets[]?' "$dashboard")
	((${#targets[@]} > 10))
	for target in "${targets[@]}"; do
		echo "$target"
		expr=$(jq -r .expr <<<"$target")
		draw "$address" "$expr"
		check --argjson target "$target" '.data.result | (map(.values[][1] | select(test("^[0-9]"))) | length | at_least(1)),
			([$target.legendFormat | scan("{{([a-z]+)}}")[]] - [.[].metric | keys[]] | is([]))'
		draw elsewhere "$expr"
		check '.data.result | is([])'
	done
	mapfile -t variables < <(jq -r '.templating.list[].query | scan("label_values[(](.*), (.*)[)]") | "\(.[1]) \(.[0])"' "$dashboard")
	((${#variables[@]} == 2))
	for variable in "${variables[@]//\$instance/$address}"; do
		get --fail -G "127.0.0.1:$port/api/v1/label/${variable%% *}/values" --data-urlencode "match[]=${variable#* }" >out
		check '.data | length | at_least(1)'
	done
	# The query for steal time gives 0 without its metric, so it would hide a wrong name.
	grep -oE 'kwork_[a-z_]+_total' "$dashboard" | sort -u | xargs -I{} grep -qF '`{}`' "$ROOT/docs/serve.md"
}

@test "with --off-cpu, a cgroup's time asleep is exported by kind" {
	make_cgroups
	start_server --off-cpu
	sh -c "echo 0 >$cgroup/inner/cgroup.procs; exec $LOAD sleeps flock 5 40" >truth
	scrape
	"$PEERS/promtool" check metrics <./metrics
	locks='^kwork_asleep_seconds_total.cgroup="[^"]*/inner",kind="lock",idle="false"'
	holds "(s = $(sum_of "$locks") * 1e9 / $(jq .blocked_ns truth)) > 0.8 && s < 1.1"
	holds "$(sum_of '^kwork_asleep_seconds_total.*/inner",kind="timer"') > 0.15"
}
