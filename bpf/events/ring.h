/*
 * Sends the trace events that reach --min through the ring. Nothing wakes the reader, since a
 * wakeup would raise an interrupt, which is another event.
 */
#pragma once

#include "events/self_induced.h"
#include "stacks/capture.h"
#include "tasks/targets.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} event_ring SEC(".maps") __weak;

/* A hook may be interrupted or preempted in a walk, so each CPU has several. */
struct kw_event_unwinder {
	__u64 is_taken;
	struct kw_unwinder unwinder;
};

KW_ARRAY(event_unwinders, struct kw_event_unwinder, 0)

/* Returns an index, which is out of range if all are taken. */
static __noinline __attribute__((unused)) __u32 event_unwinder_claim(void)
{
	__u32 index = bpf_get_smp_processor_id() * KW_EVENT_UNWINDERS;

	for (int i = 0; i < KW_EVENT_UNWINDERS; i++, index++) {
		struct kw_event_unwinder *each = event_unwinders_at(index);

		if (each && !__sync_lock_test_and_set(&each->is_taken, true))
			return index;
	}
	return ~0U;
}

static __always_inline bool events_wanted(enum row_class class)
{
	return config.events.classes & 1 << class;
}

static __always_inline bool event_reaches_min(enum row_class class, __u64 ns, __u64 waited)
{
	return events_wanted(class) &&
	       (class != CLASS_TASK || config.events.states & STATE(WAITING)) &&
	       (ns >= config.events.min_ns || waited > config.events.min_ns);
}

static __always_inline void event_drop(__u64 end)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());

	if (!cpu)
		return;
	cpu->dropped_at = end;
	__sync_fetch_and_add(&cpu->dropped, 1);
}

static __always_inline void wait_event_fill(struct kw_event *event, const struct kw_task *slot,
					    __u64 start, __u64 end)
{
	event->start = start;
	event->end = end;
	event->waited = 1 + end - start;
	event->row = bpf_get_smp_processor_id();
	event->class = CLASS_TASK;
	event->state = STATE_WAITING;
	identity_from_slot(&event->who, slot);
}

/* Sends a wait without culprits, when blame is off. */
static __noinline __attribute__((unused)) void wait_send(__u32 index, __u64 start, __u64 end)
{
	const struct kw_task *slot = tasks_at(index);
	struct kw_event *event = slot ? bpf_ringbuf_reserve(&event_ring, sizeof(*event), 0) : NULL;

	if (!slot || !event) {
		event_drop(end);
		return;
	}
	*event = (struct kw_event){ 0 };
	wait_event_fill(event, slot, start, end);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

/* The words after a record's head that its stacks take. */
static __always_inline __u64 event_stack_words(void)
{
	return config.events.kernel_depth + config.events.user_depth;
}

static __always_inline void user_stack_fill(void *ctx, struct kw_event *event)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	__u32 depth = config.events.user_depth;
	__u64 *user = event->words + config.events.kernel_depth;
	struct kw_event_unwinder *claimed;

	if (!task_is_measured(task) || !user_stack_is_readable(task))
		return;
	claimed = event_unwinders_at(event_unwinder_claim());
	if (!claimed)
		return;
	event->who.id.pid = (__s32)visible_pid(task);
	event->who.id.process_start_ns = task->group_leader->start_time;
	event->user_frames =
		capture_user(ctx, (struct kw_capture){ &claimed->unwinder, user, .limit = depth },
			     depth, event->who.id.pid, false, 0);
	kw_barrier();
	claimed->is_taken = false;
}

static __always_inline void stack_fill(void *ctx, struct kw_event *event)
{
	event->kernel_frames =
		frames_in(capture_kernel(ctx, event->words, config.events.kernel_depth));
	user_stack_fill(ctx, event);
}

/* `ids` packs two arguments. Bits 0-31: the index of the pending event. Bits 32-63: the row. */
static __always_inline void run_event_fill(struct kw_event *event, enum row_class class, __u64 ids)
{
	const struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	const struct kw_pending_event *pending = pending_events_at(ids);

	event->row = ids >> 32;
	event->class = class;
	if (cpu && class == CLASS_SOFTIRQ)
		event->waited = cpu->ledger.softirq_frame.waited;
	else if (pending && class == CLASS_WORKQUEUE)
		event->waited = pending->work_waited;
}

static __always_inline bool run_is_self_induced(enum row_class class, __u64 ids,
						struct kw_span span)
{
	const struct kw_pending_event *pending =
		class == CLASS_WORKQUEUE ? pending_events_at(ids) : NULL;

	return class == CLASS_IRQ ? irq_is_self_induced(ids >> 32, span.start)
				  : pending && is_self_induced(pending->work_level, span.total);
}

static __always_inline void run_send_as(enum row_class class, void *ctx, __u64 ids,
					struct kw_span span)
{
	__u64 words = event_stack_words();
	struct kw_event *event;

	if (config.events.self_induced && run_is_self_induced(class, ids, span)) {
		loss_count(KW_LOSS_SELF_INDUCED);
		return;
	}
	event = bpf_ringbuf_reserve(&event_ring, sizeof(*event) + words * sizeof(__u64), 0);
	if (!event) {
		event_drop(span.start + span.total);
		return;
	}
	*event = (struct kw_event){ .start = span.start,
				    .end = span.start + span.total,
				    .self = span.self };
	run_event_fill(event, class, ids);
	if (config.events.kernel_depth)
		stack_fill(ctx, event);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

/*
 * Defines NAME_send() for a class. The span is passed in registers: passing its address would make
 * the hook store it to the stack for every event, sent or not.
 */
#define KW_RUN_SENDER(name, class)                                                                 \
	static __noinline void name##_send_parts(void *ctx, __u64 ids, __u64 start, __u64 total,   \
						 __u64 self)                                       \
	{                                                                                          \
		run_send_as(class, ctx, ids,                                                       \
			    (struct kw_span){ .start = start, .total = total, .self = self });     \
	}                                                                                          \
                                                                                                   \
	static __always_inline void name##_send(void *ctx, const struct kw_span *span,             \
						__u32 pending)                                     \
	{                                                                                          \
		name##_send_parts(ctx, (__u64)span->row << 32 | pending, span->start, span->total, \
				  span->self);                                                     \
	}
