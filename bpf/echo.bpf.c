/* Notes the wakeups that printing sets off. */
#include "echo.h"
#include "slots.h"

__u32 echo_pids[KW_ECHO_PIDS];
__u64 echo_woke_at;

SEC("tp_btf/sched_waking")
int BPF_PROG(echo_waking, const struct task_struct *task)
{
	__u32 index = slot_find(task);
	struct kw_prelude *prelude = index ? preludes_at(index) : NULL;
	__u8 echo = running_echo();

	if (echo)
		echo_woke_at = bpf_ktime_get_ns();
	if (prelude)
		prelude->wait_echo = echo;
	return 0;
}
