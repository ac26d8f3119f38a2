/* Counts CPU hotplug events, each of which ends the perf events on that CPU. */
#include "core/maps.h"

__u64 cpu_changes;

/* CPUHP_AP_ACTIVE is the last step up, when a CPU accepts perf events again, and the first down. */
SEC("tp_btf/cpuhp_exit")
int BPF_PROG(on_hotplug, unsigned int cpu, int state, int step)
{
	if (step == (int)bpf_core_enum_value(enum cpuhp_state, CPUHP_AP_ACTIVE))
		__sync_fetch_and_add(&cpu_changes, 1);
	return 0;
}
