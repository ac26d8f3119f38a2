/*
 * Walks the user stack of a task that has just returned to a CPU. In sched_switch the address space
 * is still that of the task before, so the switch only leaves a struct kw_return for this hook.
 */
#include "sleeps/events.h"
#include "sleeps/stack_keys.h"
#include "sleeps/weights.h"

#define KW_RANDOM_BITS 32
#define KW_POINT_SHIFT 12 /* keeps the product of a random number and a threshold in 64 bits */

static __always_inline __u64 debt_of(__u32 cpu_id, __u64 now)
{
	const struct kw_cpu *cpu = cpus_at(cpu_id);

	return cpu ? kw_max(cpu->walks_paid_until, now) - now : 0;
}

__noinline __u64 stratum_advance(struct kw_stratum *stratum, __u64 ns, __u32 cpu_id, __u64 now)
{
	__u64 debt = kw_max(debt_of(cpu_id, now), debt_of(bpf_get_smp_processor_id(), now));
	__u64 excess = kw_max(debt, KW_FREE_DEBT_NS) - KW_FREE_DEBT_NS;
	__u64 threshold = kw_min(KW_MIN_THRESHOLD_NS + excess, KW_MAX_THRESHOLD_NS);
	__u64 weight = 0;

	if (!config.sleeps.stack_states || !stratum || ns >= threshold)
		return ns;
	stratum->until -= (__s64)ns;
	/* A span that is shorter than a new stratum covers at most two points, after the first one.
	 */
	for (int points = 0; points < 3 && stratum->until <= 0; points++) {
		__u64 point = bpf_get_prandom_u32() * (threshold >> KW_POINT_SHIFT) >>
			      (KW_RANDOM_BITS - KW_POINT_SHIFT);

		weight += stratum->size;
		stratum->until += (__s64)(stratum->rest + point);
		stratum->rest = threshold - point;
		stratum->size = threshold;
	}
	return weight;
}

static __noinline void stack_charge(struct kw_cpu *cpu, struct kw_scratch *scratch,
				    enum task_state state, __u64 weight)
{
	struct kw_sampler *sampler = samplers_at(bpf_get_smp_processor_id());

	scratch->key.event = KW_EVENT_BY_STATE + state;
	if (weight && sampler &&
	    stack_table_add(cpu, KW_WRITER_RETURN, scratch, weight) == KW_STACK_NO_ROOM) {
		sampler->events[config.sleeps.stack_event % KW_PERF_EVENTS].overflow_samples++;
		sampler->events[config.sleeps.stack_event % KW_PERF_EVENTS].overflow_period +=
			weight;
	}
}

static __always_inline void waker_link(struct kw_scratch *scratch, __u64 waker_stack)
{
	__u64 end = scratch->key.kernel_frames + scratch->key.user_frames;

	kw_opaque(end);
	if (end < 2 * KW_STACK_DEPTH) {
		scratch->frames[end] = waker_stack;
		scratch->key.user_frames++;
	}
}

static __noinline void stack_walk(void *ctx, struct kw_cpu *cpu, struct kw_scratch *scratch,
				  const struct kw_sleeper *sleeper)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	__u64 count = kw_min(cpu->returning.kernel_frames, config.sampling.depth);

	if (!off_cpu_key_fill(&scratch->key, task, ledger_slot(&cpu->ledger),
			      bpf_get_smp_processor_id()))
		return;
	scratch->key.kernel_frames = count;
	if (off_cpu_user_stack_is_wanted(scratch, task, count))
		scratch_add_user_frames(ctx, scratch, count);
	stack_charge(cpu, scratch, STATE_WAITING, cpu->returning.weights[STATE_WAITING]);
	if (config.sleeps.wakers)
		waker_link(scratch, sleeper->waker_stack);
	off_cpu_key_add_cause(&scratch->key, sleeper->cause);
	stack_charge(cpu, scratch, STATE_ASLEEP, cpu->returning.weights[STATE_ASLEEP]);
	walk_pay(cpu, cpu->returning.began);
}

static __noinline void sleep_event_finish(void *ctx, const struct kw_return *returning,
					  const struct kw_scratch *scratch, __u32 index)
{
	struct kw_event *event = sleep_event_reserve(index);

	if (!event)
		return;
	for (__u32 i = 0; i < config.events.kernel_depth && i < KW_EVENT_STACK_DEPTH; i++)
		event->words[i] = scratch->frames[i];
	event->kernel_frames = kw_min(returning->kernel_frames, config.events.kernel_depth);
	user_stack_fill(ctx, event);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

static __always_inline int task_returns(void *ctx)
{
	__u32 cpu_id = bpf_get_smp_processor_id(), index;
	struct kw_cpu *cpu = cpus_at(cpu_id);
	struct kw_sleeper *sleeper;
	struct kw_scratch *scratch;

	if (!cpu || !kw_unlikely(cpu->returning.slot))
		return 0;
	index = cpu->returning.slot;
	sleeper = sleepers_at(index);
	scratch = scratch_of(KW_WRITER_RETURN, cpu_id);
	if (!sleeper || !scratch || cpu->ledger.task != tag_of(bpf_get_current_task_btf()))
		return 0;
	cpu->returning.slot = 0;
	if (state_is_traced(STATE_ASLEEP) && config.events.kernel_depth && sleeper->has_event)
		sleep_event_finish(ctx, &cpu->returning, scratch, index);
	sleeper->has_event = false;
	if (config.sleeps.stack_states &&
	    (cpu->returning.weights[STATE_WAITING] | cpu->returning.weights[STATE_ASLEEP]))
		stack_walk(ctx, cpu, scratch, sleeper);
	return 0;
}

SEC("tp_btf/sched_exit_tp")
int on_sched_exit(void *ctx)
{
	return task_returns(ctx);
}

/* For kernels without that tracepoint. The loader finds the function, whose name depends on the
 * compiler. */
SEC("kprobe")
int on_finish_switch(void *ctx)
{
	return task_returns(ctx);
}
