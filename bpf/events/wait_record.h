/* Sends a wait that has just been split through the ring, with its shares. */
#pragma once

#include "blame/owners.h"
#include "events/ring.h"

/* The record's length varies, so it is built here, per CPU with interrupts off, and then copied. */
struct kw_wait_record {
	__u64 words[sizeof(struct kw_event) / sizeof(__u64) + KW_EVENT_STACK_DEPTH + 2 * KW_SHARES];
};

KW_ARRAY(wait_records, struct kw_wait_record, 0)

static long share_copy(__u64 index, void *unused)
{
	struct kw_event *event = (void *)wait_records_at(bpf_get_smp_processor_id());
	const struct kw_blamer *blamer = blamers_at(bpf_get_smp_processor_id());
	__u64 *words;

	if (!event || !blamer)
		return 1;
	index = ring_index(index, KW_SHARES);
	words = event->words + config.events.kernel_depth + 2 * index;
	words[0] = blamer->shares[index].owner;
	words[1] = blamer->shares[index].ns;
	return 0;
}

/* The stack shows where the task went to sleep or was preempted. */
static __noinline void blamed_wait_send(const struct task_struct *task, __u32 index, __u64 start,
					__u64 end)
{
	struct kw_event *event = (void *)wait_records_at(bpf_get_smp_processor_id());
	const struct kw_blamer *blamer = blamers_at(bpf_get_smp_processor_id());
	const struct kw_task *slot = tasks_at(index);
	__u64 depth = config.events.kernel_depth, shares;

	if (!event || !blamer || !slot)
		return;
	if (wait_is_self_induced(index, end - start)) {
		loss_count(KW_LOSS_SELF_INDUCED);
		return;
	}
	wait_event_fill(event, slot, start, end);
	event->kernel_frames = depth ? frames_in(capture_kernel_of(task, event->words, depth)) : 0;
	bpf_loop(blamer->nr_shares, share_copy, NULL, 0);
	shares = blamer->nr_shares;
	kw_opaque(shares);
	if (shares > KW_SHARES)
		return;
	event->shares = shares;
	if (bpf_ringbuf_output(&event_ring, event,
			       sizeof(*event) + (depth + 2 * shares) * sizeof(__u64),
			       BPF_RB_NO_WAKEUP))
		event_drop(end);
}
