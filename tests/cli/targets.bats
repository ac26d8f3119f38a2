#!/usr/bin/env bats
# The options that pick tasks, on a file.

source "$BATS_TEST_DIRNAME/../helpers.bash"

RECORDING=$ROOT/tests/recordings/1.kwork

@test "-p mixes numbers, ranges, names and the lines of pidof" {
	kwork top -i "$RECORDING" --by pid --json >all
	read -r first second name < <(jq -r '[.tasks[] | select(.pid)] | "\(.[0].pid) \(.[1].pid) \(.[2].comm)"' all)
	kwork top -i "$RECORDING" -a --by pid --json -p "$first"$'\n'"$second,$name" >out
	check --slurpfile all all --argjson pids "[$first, $second]" --arg name "$name" \
		'[.tasks[].pid] | sort | is([$all[0].tasks[] | select(.comm == $name or (.pid | IN($pids[]))).pid] | sort)'
}

@test "a filter that cannot mean anything is refused" {
	refused 2 "'ngi\?x' is not a list of numbers or a name" kwork top -p 'ngi?x'
	refused 2 'at most 8 names' kwork top -p a,b,c,d,e,f,g,h,i
	refused 2 'give -p, or a command' kwork top --tree
	refused 2 'takes one name' kwork top --container a --container b
	refused 2 'takes one user' kwork top -u a,b
	refused 2 'is for -p without --tree' kwork profile --no-inherit -p 1 --tree
	refused 2 'pick tasks, but none are measured' kwork report --container web
}
