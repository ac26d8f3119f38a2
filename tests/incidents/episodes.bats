#!/usr/bin/env bats
# Incidents that happen while a recording is made. Each one's own clock says when.
# bats file_tags=slow

source "$BATS_TEST_DIRNAME/../incidents.bash"

cli() {
	redis-cli -s socket "$@"
}

# Usage: timed NAME COMMAND... Appends its start and end to the file `truth`.
timed() {
	local start=$EPOCHREALTIME
	"${@:2}" >/dev/null
	echo "{\"name\": \"$1\", \"start\": $start, \"end\": $EPOCHREALTIME}" >>truth
	sleep 3
}

# Usage: has_episode NAME SLACK CHECK. Some episode lies within that command, give or take SLACK seconds.
has_episode() {
	check --slurpfile truth truth --arg name "$1" --argjson slack "$2" '($truth[] | select(.name == $name)) as $command
		| [.episodes[] | (.time | (.[:19] + "Z" | fromdate) + (.[19:-1] | "0" + . | tonumber)) as $start
			| select($start >= $command.start - $slack and $start + window / 1e9 <= $command.end + $slack)]
		| (length | at_least(1)), (max_by(.lost_ns) | (($command.end - $command.start) * 1e9) as $elapsed | '"$3"')'
}

@test "Redis under load: a slow command, a sleep, a hog and a storm are found at their times" {
	background nice -n 15 taskset -c 1 "$ROOT/build/peers/redis-server" --port 0 --unixsocket socket --save '' --enable-debug-command yes >log
	server=$!
	eventually cli ping
	cli debug populate 4000000
	background taskset -c 0 redis-cli -s socket -r -1 -i 0.001 get key:1 >/dev/null
	start_kwork record --full -p "$server,$!" -o incident.kwork
	sleep 4
	timed keys cli keys 'none*'
	timed nap cli debug sleep 0.398
	timed hog taskset -c 1 "$LOAD" spinners 8 250
	timed storm taskset -c 1 "$LOAD" udp-filtered 5000 200
	sleep 4
	stop_kwork
	kwork why -i incident.kwork
	why -i incident.kwork
	has_episode keys 0.01 '(.episode | is("long_run")), (.victim.pid | is('"$server"')), (window | near($elapsed; 10)),
		(any(.stacks[].frames[]; .name == "keysCommand") | is(true)), (.held_up[0].name | is("redis-cli"))'
	has_episode nap 0.01 '(.episode | is("stall")), (.lost_ns | within(398e6; $elapsed)), (.place.name | is("debugCommand"))'
	has_episode hog 1 '(.episode | is("waiting")), (.victim.pid | is('"$server"')), (.culprit.name | is("load"))'
	has_episode storm 1 '(.episode | is("storm")), (.culprit.name | is("NET_RX")), (.lost_ns | within(0.9e9; $elapsed))'
}
