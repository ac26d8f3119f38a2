#!/usr/bin/env bats
# The usage errors of record --save-on.

source "$BATS_TEST_DIRNAME/../helpers.bash"

@test "a condition that the shell took for a redirection is explained" {
	run -2 --separate-stderr sh -c "$KWORK record --save-on nginx:wait>50ms"
	[[ $stderr == *"in quotes, like 'nginx:wait>50ms'"*redirection ]]
}

@test "a bad condition is refused, and no file is made" {
	refused 2 "unknown condition 'nap'; choose from wait, sleep, run" kwork record --save-on 'nap>1s'
	refused 2 'has no unit; write it like 50ms' kwork record --save-on 'wait>50'
	refused 2 "'' is not a time" kwork record --save-on 'wait>'
	refused 2 'is not a condition' kwork record --save-on 'wait<1s'
	refused 2 'no name before its colon' kwork record --save-on ':run>1s'
	refused 2 'an IRQ has no latency' kwork record --save-on 'irq:latency>1ms'
	refused 2 "unknown resource 'disk'" kwork record --save-on 'disk:pressure>10%'
	refused 2 'is not a percentage' kwork record --save-on 'pressure>10ms'
	refused 2 'never over 100%' kwork record --save-on 'pressure>100%'
	refused 2 'is not a size' kwork record --save-size 5parsecs
	[ ! -e out.kwork ]
}

@test "saves need a live recording in a regular file, which keeps their spans" {
	refused 2 'are for measuring' kwork record -i "$ROOT/tests/recordings/1.kwork" --save-on 'wait>1s'
	refused 1 'must name a regular file' kwork record -o - --save-on 'wait>1s'
	refused 1 'must name a regular file' kwork record -o /dev/null --save-on 'wait>1s'
	refused 1 'cannot create saves beside absent/a.kwork: No such file' kwork record -o absent/a.kwork --save-on 'wait>1s'
	refused 2 'raise --keep to 12.0 s' kwork record --keep 10 --save-before 8 --save-after 4
}
