#!/usr/bin/env bats
# At --max-memory, small stacks and rows are folded and totals stay exact.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=sanitized,slow
@test "stacks beyond --max-memory keep their leaf frames and are counted, live and in a file" {
	faults=(-e page-faults -c 1 --max-stacks 40000 --json)
	kwork profile "${faults[@]}" --max-memory 16 -o live.json -- "$LOAD" fault-paths 15 20 >truth
	kwork profile "${faults[@]}" -I 100ms -o all.json -- "$LOAD" fault-paths 15 20
	kwork profile -i all.json --max-memory 16 -o summed.json
	for file in live.json summed.json; do
		cp $file out
		check '.lost.folded_samples as $lost | ($lost | within(10000; 33000)), (samples(.names[-1] == "[overflow]") | is($lost)),
			(samples(.names[0] == "touch") | is(32768))'
	done
	kwork profile -i all.json --json >out
	check '(.lost.folded_samples | is(0)), ([stacks | select(.names[0] == "touch")] | length | is(32768))'
}

# bats test_tags=sanitized
@test "queuers beyond --max-memory are folded and counted, and their work's totals stay exact" {
	kwork report --by name,queuer --max-work 16384 --max-memory 16 -T 1h --json -- "$LOAD" queuers q 5000 0 >out
	check '(.lost.folded_rows | at_least(1000)), (runs("flush_to_ldisc") | within(5000; 5020)), (.work | length | within(1; 2200))'
}

# bats test_tags=threaded
@test "a recorder closes the files of programs that have exited and been deleted" {
	is_released() {
		! find "/proc/$measuring/fd" -lname "$PWD/program*" | grep -q .
	}
	has_all_names() {
		kwork profile -i out.kwork --json >out 2>/dev/null &&
			check '[stacks | select(.names[0] == "spin").comm] | unique | length | is(20)'
	}
	start_kwork record --profile -I 100ms -- sh -c "for i in \$(seq 20); do cp $LOAD program\$i; printf \$i >>program\$i
		./program\$i shares 20; done; touch ran; exec sleep 600"
	eventually test -e ran
	eventually has_all_names
	rm program*
	eventually is_released
	stop_kwork TERM || [ $? = 143 ]
	has_all_names
}
