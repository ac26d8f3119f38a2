/* Sends a task's long sleeps, and its long runs without a sleep, through the ring. */
#pragma once

#include "events/ring.h"
#include "sleeps/sleeper.h"

KW_ARRAY(pending_sleeps, struct kw_pending_sleep, 0)

static __always_inline bool state_is_traced(enum task_state state)
{
	return config.events.states & STATE_BIT(state);
}

/* Printing ends the sleeps of kwork itself, of the terminal, and of whatever that wakes. */
static __always_inline bool task_event_is_self_induced(__u32 index, __u8 level)
{
	if (!config.events.self_induced ||
	    (!level && slot_induced_level(index) != KW_SELF_INDUCED_DIRECT))
		return false;
	loss_count(KW_LOSS_SELF_INDUCED);
	return true;
}

static __always_inline struct kw_event *task_event_reserve(__u32 index, enum task_state state,
							   __u64 start, __u64 end)
{
	const struct kw_task *slot = tasks_at(index);
	__u64 size = sizeof(struct kw_event) + event_stack_words() * sizeof(__u64) +
		     (state == STATE_ASLEEP ? sizeof(struct kw_sleep_detail) : 0);
	struct kw_event *event = slot ? bpf_ringbuf_reserve(&event_ring, size, 0) : NULL;

	if (!slot || !event) {
		event_drop(end);
		return NULL;
	}
	*event = (struct kw_event){ .start = start,
				    .end = end,
				    .row = bpf_get_smp_processor_id(),
				    .class = CLASS_TASK,
				    .state = state };
	identity_from_slot(&event->who, slot);
	return event;
}

/* The caller submits the event, if there is one. */
static __always_inline struct kw_event *sleep_event_reserve(__u32 index)
{
	const struct kw_pending_sleep *pending = pending_sleeps_at(index);
	struct kw_event *event =
		pending ? task_event_reserve(index, STATE_ASLEEP, pending->start, pending->end)
			: NULL;

	if (pending && event)
		*(struct kw_sleep_detail *)(event->words + event_stack_words()) = pending->detail;
	return event;
}

/* Returns whether the event has to wait for the task's stack. The waker's slot may not last so
 * long. */
static __always_inline bool sleep_event_begin(__u32 index, struct kw_sleep_cause cause, __u64 start,
					      __u64 end, __u32 cpu_id)
{
	struct kw_pending_sleep *pending = pending_sleeps_at(index);
	const struct kw_task *waker = tasks_at(cause.waker);
	struct kw_event *event;

	if (!pending || task_event_is_self_induced(index, current_induced_level()))
		return false;
	pending->start = start;
	pending->end = end;
	pending->detail.cause = cause;
	if (waker)
		identity_from_slot(&pending->detail.waker, waker);
	if (config.events.kernel_depth)
		return true;
	event = sleep_event_reserve(index);
	if (event) {
		event->row = cpu_id;
		bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	}
	return false;
}

/* For the task that is leaving the CPU. The stack shows where its run ends. */
static __noinline __attribute__((unused)) void task_run_send(void *ctx, __u32 index, __u64 start,
							     __u64 end, __u64 self)
{
	struct kw_event *event = task_event_is_self_induced(index, 0)
					 ? NULL
					 : task_event_reserve(index, STATE_RUNNING, start, end);

	if (!event)
		return;
	event->self = self;
	if (config.events.kernel_depth)
		stack_fill(ctx, event);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}
