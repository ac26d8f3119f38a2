#!/usr/bin/env bats
# From Linux 6.4 a vhost worker is a thread of the virtual machine's process, and no kernel thread.

source "$BATS_TEST_DIRNAME/../helpers.bash"

# bats test_tags=full
@test "a vhost worker that has no work is idle, and in no system call" {
	for module in vhost_iotlb vhost tun tap vhost_net; do
		insmod "$ROOT/build/guests/$module-$(uname -r).ko"
	done
	background "$FIXTURES/vhost" >said
	eventually grep -q started said
	kwork offcpu --json -o out -T 0.5
	check --arg name "vhost-$!" '[sleeps($name) | [.idle, .call]] | is([[true, null]])'
}
