/* Notes the wakeups that printing sets off. */
#include "events/self_induced.h"
#include "tasks/slots.h"

__u32 self_induced_pids[KW_SELF_INDUCED_PIDS];
__u64 self_induced_woke_at;

SEC("tp_btf/sched_waking")
int BPF_PROG(self_induced_waking, const struct task_struct *task)
{
	__u32 index = slot_find(task);
	struct kw_pending_event *pending_event = index ? pending_events_at(index) : NULL;
	__u8 self_induced = running_self_induced();

	if (self_induced)
		self_induced_woke_at = bpf_ktime_get_ns();
	if (pending_event)
		pending_event->wait_self_induced = self_induced;
	return 0;
}
