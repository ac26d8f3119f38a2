/*
 * The sleeps' part of the scheduler's hooks, which moves each task from phase to phase:
 *
 *	running --(switch)--> asleep --(sched_waking)--> waiting --(switch)--> running
 *	running --(switch, still runnable)-------------> waiting
 *
 * A wakeup can come before the task has left its CPU; tasks/waits.h draws that race. The waker then
 * only sets `woken_early`, and the task goes from running to waiting. If the switch has already
 * looked at that flag, it stays set, and the task's arrival finds it.
 *
 * If the kernel drops an event, the next one finds the task in the wrong phase, and repairs that.
 */
#pragma once

#include "blame/victims.h"
#include "sleeps/causes.h"
#include "sleeps/events.h"
#include "sleeps/runtime_locks.h"
#include "sleeps/sums.h"
#include "sleeps/weights.h"
#include "stacks/table.h"

#define KW_DESCRIPTOR_PERIOD_SHIFT 20

static __noinline __attribute__((unused)) void sleep_keep_for_stack(struct kw_sleeper *sleeper,
								    const struct task_struct *task,
								    __u32 waker, __u16 call,
								    __u16 facts)
{
	sleeper->cause = (struct kw_sleep_cause){ waker, call, facts };
	sleeper->waker_stack = 0;
	if (!task_is_followed(task))
		sleeper->weight = 0;
}

/*
 * A descriptor's number may have gone from a server's socket to a client's, which the cache of
 * cause_add_descriptor() cannot see. So it lasts for about a millisecond at most.
 */
static __always_inline void descriptor_expire(struct kw_sleeper *sleeper, __u64 now)
{
	__u32 period = now >> KW_DESCRIPTOR_PERIOD_SHIFT;

	if (kw_unlikely(sleeper->descriptor.period != period)) {
		sleeper->descriptor.period = period;
		sleeper->descriptor.key = KW_NO_FD;
	}
}

static __always_inline struct kw_sleep_cause cause_forgotten(struct kw_sleep_cause cause)
{
	return (struct kw_sleep_cause){ forgotten(cause.waker), forgotten(cause.call),
					forgotten(cause.facts) };
}

/* The wakeup was lost if `writer` is KW_WRITER_SWITCH. Returns the waker. */
static __always_inline __u32 sleep_ends(enum kw_writer writer, struct kw_cpu *cpu,
					struct kw_sleeper *sleeper, __u32 index,
					const struct task_struct *task, __u64 since, __u64 now)
{
	struct kw_sleep_cause cause = { 0 };
	__u32 fd = KW_NO_FD;

	if (kw_unlikely(now < since) || (config.cpu_filter && sleeper->unwatched))
		return KW_WAKER_NONE;
	if (config.sleeps.has_causes)
		cause = cause_forgotten(cause_of(task, sleeper, &fd));
	if (fd != KW_NO_FD)
		descriptor_expire(sleeper, now);
	cause.waker = KW_WAKER_LOST;
	if (config.sleeps.has_causes && writer == KW_WRITER_WAKING)
		cause_add_waker(&cause, cpu);
	cause = cause_forgotten(cause);
	if (config.sleeps.has_causes)
		cause_add_descriptor(&cause, sleeper, task, fd, cpu);
	if (writer == KW_WRITER_WAKING)
		cause_add_holder(&cause, index, task);
	cause = cause_forgotten(cause);
	if (config.sleeps.sums)
		sleep_sum_add(cpu, writer, sleeper, index, cause, since, now - since);
	if (state_is_traced(STATE_ASLEEP) && now - since >= config.events.sleeps_min_ns)
		sleeper->has_event =
			sleep_event_begin(index, cause, since, now, task->thread_info.cpu);
	if (stacks_wanted(STATE_ASLEEP))
		sleeper->weight = span_weigh(sleeper, STATE_ASLEEP, since, now, task);
	if (stacks_wanted(STATE_ASLEEP) && config.sleeps.has_causes && kw_unlikely(sleeper->weight))
		sleep_keep_for_stack(sleeper, task, cause.waker, cause.call, cause.facts);
	return cause.waker;
}

/* Returns the waker if its stack is wanted, or else KW_WAKER_NONE. */
static __always_inline __u32 sleeper_woken(const struct task_struct *task, __u32 index, __u64 now)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	struct kw_sleeper *sleeper = sleepers_at(index);
	__u32 waker = KW_WAKER_NONE;
	__u64 phase;

	if (!cpu || !sleeper)
		return waker;
	phase = kw_once(sleeper->phase);
	if (kw_unlikely(phase_state(phase) != STATE_ASLEEP) &&
	    (kw_bitfield(task, on_cpu) || task_is_queued(task))) {
		sleeper->woken_early = true;
		return waker;
	}
	if (config.softirqs_sleep && sleeper->relays)
		sleeper->sender = cpu->ledger.irq_depth || cpu->ledger.softirq < 0
					  ? 0
					  : ledger_slot(&cpu->ledger);
	if (phase && sleeper->wanted)
		waker = sleep_ends(KW_WRITER_WAKING, cpu, sleeper, index, task, phase_start(phase),
				   now);
	kw_barrier();
	sleeper->phase = phase_of(STATE_WAITING, now);
	return config.sleeps.wakers && sleeper->weight ? waker : KW_WAKER_NONE;
}

static __always_inline void sleeper_created(__u32 index, __u64 now)
{
	struct kw_sleeper *sleeper = sleepers_at(index);

	if (!sleeper)
		return;
	sleeper->phase = phase_of(STATE_WAITING, now);
	runtime_lock_inherit(sleeper);
}

/* For a task that arrives on a CPU and was not waiting. Returns when its wait began. */
static __noinline __u64 arrival_repair(struct kw_cpu *cpu, __u32 index,
				       const struct task_struct *task, __u64 now)
{
	struct kw_sleeper *sleeper = sleepers_at(index);

	if (!sleeper || !sleeper->phase)
		return now;
	if (phase_state(sleeper->phase) == STATE_RUNNING || sleeper->woken_early)
		return phase_start(sleeper->phase);
	if (sleeper->wanted) {
		ledger_lose(&cpu->ledger, KW_LOSS_WAKEUP);
		sleep_ends(KW_WRITER_SWITCH, cpu, sleeper, index, task, phase_start(sleeper->phase),
			   now);
	}
	return now;
}

/* A task's kernel stack has no frames of tracing in it for as long as it is off the CPU. */
static __noinline __attribute__((unused)) void
return_prepare(struct kw_cpu *cpu, __u32 index, const struct task_struct *task, __u64 now)
{
	struct kw_scratch *scratch = scratch_of(KW_WRITER_RETURN, bpf_get_smp_processor_id());
	__u32 depth = config.sampling.depth > config.events.kernel_depth
			      ? config.sampling.depth
			      : config.events.kernel_depth;

	if (!scratch || !task_is_followed(task))
		return;
	cpu->returning.kernel_frames = frames_in(capture_kernel_of(task, scratch->frames, depth));
	cpu->returning.began = now;
	cpu->returning.slot = index;
}

static __always_inline bool returns_are_hooked(void)
{
	return config.sleeps.stack_states ||
	       (state_is_traced(STATE_ASLEEP) && config.events.kernel_depth);
}

static __always_inline void sleeper_arrives(struct kw_cpu *cpu, struct kw_sleeper *sleeper,
					    const struct task_struct *task, __u64 now)
{
	__u64 since = phase_start(sleeper->phase), wait_weight = 0;
	__u32 index = ledger_slot(&cpu->ledger);
	bool watched = !config.cpu_filter || !cpu->unwatched;

	if (kw_unlikely(phase_state(sleeper->phase) != STATE_WAITING))
		since = arrival_repair(cpu, index, task, now);
	since = kw_min(since, now);
	sleeper->phase = phase_of(STATE_RUNNING, now);
	kw_barrier();
	if (watched)
		sleeper->waited += now - since;
	if (state_is_traced(STATE_RUNNING) && !sleeper->run_start) {
		sleeper->run_start = now;
		sleeper->run_base = cpu->ledger.run + cpu->ledger.slice_start;
	}
	if (stacks_wanted(STATE_WAITING) && sleeper->wanted && watched)
		wait_weight = span_weigh(sleeper, STATE_WAITING, since, now, task);
	if (returns_are_hooked() &&
	    kw_unlikely(wait_weight | sleeper->weight | sleeper->has_event)) {
		cpu->returning.weights[STATE_WAITING] = wait_weight;
		cpu->returning.weights[STATE_ASLEEP] =
			__sync_lock_test_and_set(&sleeper->weight, 0);
		return_prepare(cpu, index, task, now);
	}
}

static __always_inline void run_ends(const struct switch_event *event, const struct kw_cpu *cpu,
				     struct kw_sleeper *sleeper, __u64 clock, __u64 now)
{
	__u64 self = cpu->ledger.run + clock - sleeper->run_base;

	if (sleeper->run_start && sleeper->wanted && !cpu->unwatched &&
	    (__s64)self >= (__s64)config.events.sleeps_min_ns)
		task_run_send((void *)event, ledger_slot(&cpu->ledger), sleeper->run_start, now,
			      self);
	sleeper->run_start = 0;
}

/* Clears the flag only if it was set, since a waker may be setting it right now. */
static __always_inline bool early_wakeup_take(struct kw_sleeper *sleeper,
					      const struct task_struct *task)
{
	if (!kw_unlikely(sleeper->woken_early))
		return false;
	sleeper->woken_early = false;
	return task_is_being_woken(task);
}

/* Runs before the ledger ends the slice, since the slot of a dead task may be freed right after. */
static __always_inline void sleeper_leaves(const struct switch_event *event, struct kw_cpu *cpu,
					   struct kw_sleeper *sleeper, __u64 now)
{
	__u64 clock = ledger_task_clock(&cpu->ledger, now - cpu->ledger.irq);
	enum task_state state = STATE_ASLEEP;

	sleeper_charge_interrupts(sleeper, cpu, now - clock);
	if (early_wakeup_take(sleeper, event->prev) || stays_runnable(event))
		state = STATE_WAITING;
	else if (state_is_traced(STATE_RUNNING))
		run_ends(event, cpu, sleeper, clock, now);
	runtime_lock_note_sleep(sleeper, event->prev);
	if (config.cpu_filter)
		sleeper->unwatched = cpu->unwatched;
	if (config.sleeps.stack_states) {
		sleeper->left = now;
		sleeper->walks = 0;
	}
	kw_barrier();
	sleeper->phase = phase_of(state, now);
	if (kw_unlikely(event->prev->__state == TASK_DEAD)) {
		sleeper->died = now;
		sleeper->phase = 0;
	}
}

/* The switch to `task`, which now leaves, was lost. The scheduler knows how long it has run since.
 */
static __noinline void departure_repair(struct kw_cpu *cpu, struct kw_sleeper *sleeper,
					const struct task_struct *task, __u64 now)
{
	__u64 since = phase_start(sleeper->phase);
	__u64 arrived = kw_max(now - kw_min(time_since_arrival(task), now), since);

	if (phase_state(sleeper->phase) == STATE_ASLEEP)
		since = arrival_repair(cpu, ledger_slot(&cpu->ledger), task, arrived);
	if (!config.cpu_filter || !cpu->unwatched)
		sleeper->waited += arrived - kw_min(since, arrived);
	sleeper->weight = sleeper->has_event = 0;
}

static __always_inline void return_check(struct kw_cpu *cpu)
{
	if (returns_are_hooked() && kw_unlikely(cpu->returning.slot)) {
		cpu->returning.slot = 0;
		ledger_lose(&cpu->ledger, KW_LOSS_RETURN);
	}
}

/* Call switch_repair() first. */
static __always_inline void switch_with_sleeps(const struct switch_event *event, struct kw_cpu *cpu,
					       __u32 cpu_id, __u64 now)
{
	__u32 from = ledger_slot(&cpu->ledger);
	struct kw_sleeper *sleeper = sleepers_at(from);
	__u64 arrived;

	return_check(cpu);
	if (!sleeper)
		return;
	if (kw_unlikely(phase_state(sleeper->phase) != STATE_RUNNING) && slot_is_per_task(from))
		departure_repair(cpu, sleeper, event->prev, now);
	arrived = config.softirqs_sleep ? phase_start(sleeper->phase) : 0;
	sleeper_leaves(event, cpu, sleeper, now);
	switch_with_blame(event, cpu, cpu_id, now);
	sleeper = sleepers_at(ledger_slot(&cpu->ledger));
	if (!sleeper || !slot_is_per_task(ledger_slot(&cpu->ledger)))
		return;
	sender_note_arrival(sleeper, from, arrived);
	sleeper_arrives(cpu, sleeper, event->next, now);
}
