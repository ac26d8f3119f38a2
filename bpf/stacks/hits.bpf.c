/*
 * Counts the stacks of a tracepoint's hits.
 *
 * The programs are raw tracepoints. While a program on a perf event runs, the kernel drops the hits
 * of every other such tracepoint on that CPU, for perf too, and 6.1 does not count those. A raw
 * program shuts out only itself, and its misses are counted. It has no cookie before 6.10, so each
 * event has a program of its own.
 *
 * The tracepoints of single system calls have no raw form. They never fire inside another program.
 */
#include "stacks/sample.h"

/* Enough kernel frames to reach the one that holds the tracepoint. */
#define KW_LEAF_FRAMES 8

const volatile bool counts_hits = false;

/* For each event, the hits between samples; or else 0, and the mean time between samples. */
const volatile __u64 hit_periods[KW_PERF_EVENTS] = {};
const volatile __u64 hit_intervals_ns[KW_PERF_EVENTS] = {};

KW_ARRAY(hit_scratch, struct kw_scratch, 0)

/*
 * Keeps each hit with a chance of one in the number of hits of an interval, so every stack's weight
 * is right on average, even at the end of a burst. Racing hits only blur that number.
 */
static __always_inline __u64 weight_by_frequency(struct kw_hits *hits, __u64 interval_ns)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the loader sets the interval */
	__u64 interval = bpf_ktime_get_ns() / interval_ns, period;

	if (interval != hits->interval) {
		hits->count_before = interval == hits->interval + 1 ? hits->count : 0;
		hits->interval = interval;
		hits->count = 0;
	}
	period = ++hits->count;
	period = kw_max(period, hits->count_before);
	return bpf_get_prandom_u32() % period ? 0 : period;
}

/* Returns the number of hits that this one stands for, or 0 if it is not sampled. */
static __always_inline __u64 hit_weight(struct kw_sampler *sampler, __u64 event)
{
	struct kw_hits *hits = &sampler->hits[event];
	__u64 period = hit_periods[event], interval_ns = hit_intervals_ns[event];

	if (interval_ns)
		return weight_by_frequency(hits, interval_ns);
	return period <= 1 || !((__sync_fetch_and_add(&hits->count, 1) + 1) % period) ? period : 0;
}

/* Returns the index of a writer that is now the caller's, or KW_HIT_WRITERS. */
__noinline __u64 hit_writer_claim(void)
{
	struct kw_sampler *sampler = samplers_at(bpf_get_smp_processor_id());

	for (__u64 i = 0; sampler && i < KW_HIT_WRITERS; i++) {
		if (!__sync_val_compare_and_swap(&sampler->writers[i].is_taken, 0, 1))
			return i;
	}
	return KW_HIT_WRITERS;
}

/* As in perf, a system call's stack begins at its caller in user space. */
static __always_inline void frames_fill(void *ctx, struct kw_scratch *scratch,
					const struct task_struct *task, bool is_system_call)
{
	__u32 depth = config.sampling.depth == 1 ? KW_LEAF_FRAMES : config.sampling.depth;
	long bytes = is_system_call ? 0 : capture_kernel(ctx, scratch->frames, depth);

	sample_frames_end(ctx, scratch, frames_in(bytes), task, 0);
}

/* Counts the stack in the scratch space of a writer, and gives the writer back. */
__noinline int hit_store(__u64 index, __u64 weight)
{
	__u32 cpu_id = bpf_get_smp_processor_id(), generation_id;
	const struct kw_scratch *scratch = hit_scratch_at(cpu_id * KW_HIT_WRITERS + index);
	struct kw_sampler *sampler = samplers_at(cpu_id);
	struct kw_hit_writer *writer;
	struct kw_sample_sums *sums;

	kw_opaque(index);
	if (!sampler || !scratch || index >= KW_HIT_WRITERS)
		return 0;
	writer = &sampler->writers[index];
	sums = &sampler->events[scratch->key.event % KW_PERF_EVENTS];
	generation_id = guard_enter(&writer->guard, &generations_in_use[KW_TABLE_STACKS]);
	if (weight &&
	    stack_insert(scratch, KW_WRITERS + index, generation_id, weight) == KW_STACK_NO_ROOM) {
		__sync_fetch_and_add(&sums->overflow_samples, 1);
		__sync_fetch_and_add(&sums->overflow_period, weight);
	}
	guard_leave(&writer->guard);
	writer->is_taken = 0;
	return 0;
}

static __noinline void hit_count(void *ctx, __u64 event, bool is_system_call)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_sampler *sampler = samplers_at(cpu_id);
	const struct kw_cpu *cpu = cpus_at(cpu_id);
	struct kw_scratch *scratch;
	__u64 weight, writer;

	if (!sampler || !cpu || cpu->unwatched || !task_is_measured(task))
		return;
	weight = hit_weight(sampler, event);
	if (!weight)
		return;
	writer = hit_writer_claim();
	scratch = hit_scratch_at(cpu_id * KW_HIT_WRITERS + writer);
	if (writer >= KW_HIT_WRITERS || !scratch) {
		__sync_fetch_and_add(&sampler->events[event].missed, 1);
		return;
	}
	if (sample_key_begin(&scratch->key, cpu, cpu_id, event, task)) {
		stack_key_fill(&scratch->key, task);
		frames_fill(ctx, scratch, task, is_system_call);
	} else {
		weight = 0;
	}
	hit_store(writer, weight);
}

#define HIT_PROGRAM(event)                                                                         \
	SEC("raw_tp")                                                                              \
	int on_hit_##event(void *ctx)                                                              \
	{                                                                                          \
		hit_count(ctx, event, false);                                                      \
		return 0;                                                                          \
	}
KW_EACH_PERF_EVENT(HIT_PROGRAM)

/* Returning 0 would keep the hit from every perf event on this tracepoint. */
SEC("tracepoint")
int on_system_call(void *ctx)
{
	hit_count(ctx, bpf_get_attach_cookie(ctx) % KW_PERF_EVENTS, true);
	return 1;
}
