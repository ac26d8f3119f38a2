#!/usr/bin/env bats
# Profiles on a KVM host. The emulated CPU has AMD's extensions, and the image needs perf.

source "$BATS_TEST_DIRNAME/../helpers.bash"

setup_file() {
	[ "$(uname -m)" = x86_64 ] || skip "the load is x86 code"
	for module in irqbypass kvm kvm-amd; do
		insmod "$ROOT/build/guests/$module-$(uname -r).ko"
	done
}

# The load prints the CPU time of its one call of KVM_RUN to `used`.
is_mostly_guest() {
	check --argjson used "$(cat used)" '
		(total(stacks | select(.leaf | .name == "[guest]" and .object == "[guest]").periods[0]) / $used | within(0.7; 1.1)),
		(total(stacks | select(.leaf.name | test("^(ioctl|.unknown.)$")).periods[0]) / $used | within(0; 0.02))'
}

@test "time in a KVM guest is [guest], with either unwinder" {
	for unwind in '' --unwind=fp; do
		kwork profile -F 200 $unwind --json -o out -- "$LOAD" vm 2000 >used
		is_mostly_guest
	done
	run -0 kwork profile -F 200 -s dso,symbol -E 1 -- "$LOAD" vm 2000
	has_line '% +\[guest\] +\[\.\] \[guest\]$'
}

@test "time in user mode is not [guest]" {
	kwork profile -F 200 --json -o out -- "$LOAD" shares 500
	check '(samples(through("[guest]")) | is(0)), (samples(.leaf.name == "spin") | at_least(10))'
}

@test "a perf.data has as many samples in [guest] as perf marks as a guest's" {
	for chains in '' -g; do
		perf record -q -N -B --no-bpf-event $chains -e cpu-clock:HG -F 200 -o data -- "$LOAD" vm 2000 >used
		marked=$(perf report -D -i data | grep -cE 'PERF_RECORD_SAMPLE\(IP, 0x[45]\)')
		kwork profile -i data --json >out
		is_mostly_guest
		check --argjson marked "$marked" 'samples(.names == ["[guest]"]) | is($marked)'
	done
}
