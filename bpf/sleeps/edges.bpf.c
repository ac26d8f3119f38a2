/*
 * Task iterators for the tasks that are off the CPU at a window's edge, and so fire no event. They
 * hold no scheduler lock, so any task may start to run at any moment.
 */
#include "sleeps/causes.h"
#include "sleeps/stack_keys.h"
#include "sleeps/weights.h"
#include "stacks/step.h"
#include "tasks/waits.h"

__u64 sleeps_edge;
bool sleeps_edge_is_last;

/* Set by the loader before each pass of walk_parked_stacks(). */
__u64 parked_before;

/* Only the loader's one thread runs that iterator, so one scratch space is enough. */
struct kw_parked_scratch {
	__u64 left;
	__u32 slot;
	__u32 is_final;
	struct kw_scratch stack;
};

KW_ARRAY(parked_scratch, struct kw_parked_scratch, 0)

static __always_inline enum task_state state_of(const struct task_struct *task)
{
	if (kw_bitfield(task, on_cpu))
		return STATE_RUNNING;
	return task_is_queued(task) || task->__state == TASK_WAKING ? STATE_WAITING : STATE_ASLEEP;
}

/* Gives a phase to each task that has had no event yet. Any event overwrites it. */
SEC("iter/task")
int begin_phases(const struct bpf_iter__task *ctx)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	const struct task_struct *task = ctx->task;
	__u64 now = bpf_ktime_get_ns();
	const struct kw_cpu *last_cpu;
	struct kw_sleeper *sleeper;
	enum task_state state;
	__u32 index;

	if (!cpu || !task || task->exit_state)
		return 0;
	index = slot_find_or_open(cpu, task);
	sleeper = slot_is_per_task(index) ? sleepers_at(index) : NULL;
	last_cpu = cpus_at(task->thread_info.cpu);
	if (!sleeper || !last_cpu || sleeper->phase)
		return 0;
	state = state_of(task);
	sleeper->unwatched = last_cpu->unwatched;
	sleeper->left = now;
	if (!__sync_val_compare_and_swap(&sleeper->phase, 0, phase_of(state, now)) &&
	    state == STATE_RUNNING)
		sleeper->run_start = now;
	return 0;
}

static __always_inline struct kw_sleeper *wanted_sleeper(__u32 index)
{
	struct kw_sleeper *sleeper = index ? sleepers_at(index) : NULL;

	return sleeper && sleeper->wanted && !sleeper->unwatched ? sleeper : NULL;
}

/* Writes a record for each task that has been asleep since before the edge. */
SEC("iter/task")
int list_open_sleeps(const struct bpf_iter__task *ctx)
{
	const struct task_struct *task = ctx->task;
	struct kw_open_sleep open = { .slot = task ? slot_find(task) : 0 };
	const struct kw_sleeper *sleeper = wanted_sleeper(open.slot);
	__u64 phase = sleeper ? kw_once(sleeper->phase) : 0;
	__u32 fd = KW_NO_FD;

	if (!task || !sleeper || !phase || phase_start(phase) >= sleeps_edge)
		return 0;
	open.since = phase_start(phase);
	open.cause = cause_of(task, sleeper, &fd);
	open.cause.facts |= facts_of_descriptor(task, fd);
	/* After a lost switch, a task can be asleep in the phase of running. */
	if ((phase_state(phase) == STATE_ASLEEP ||
	     (phase_state(phase) == STATE_RUNNING && state_of(task) == STATE_ASLEEP)) &&
	    kw_once(sleeper->phase) == phase)
		bpf_seq_write(ctx->meta->seq, &open, sizeof(open));
	return 0;
}

struct parked_walk {
	const struct task_struct *task;
	struct kw_scratch *scratch;
	__u64 first;
};

static long parked_frame(__u32 step, struct parked_walk *walk)
{
	struct kw_scratch *scratch = walk->scratch;
	__u64 address = unwind_step_in(&scratch->unwinder, (const void *)walk->task);
	__u64 index = walk->first + step;

	kw_opaque(index);
	if (!address || index >= 2 * KW_STACK_DEPTH)
		return true;
	scratch->frames[index] = address;
	scratch->key.user_frames = step + 1;
	return scratch->unwinder.frame.end != 0;
}

/* Ends the stack as capture_user() does. Returns false if an unwind table was missing. */
static __always_inline bool parked_add_user_frames(struct kw_scratch *scratch,
						   const struct task_struct *task, __u64 first)
{
	struct parked_walk walk = { task, scratch, first };
	__u64 index, end;

	if (!unwind_begin_in(&scratch->unwinder, task, scratch->key.id.pid))
		return true;
	bpf_loop(config.unwind ? 2 * KW_STACK_DEPTH - 2 - first : config.sampling.depth,
		 parked_frame, &walk, 0);
	end = scratch->unwinder.frame.end ?: KW_END_DEPTH;
	index = first + scratch->key.user_frames;
	kw_opaque(index);
	if (config.unwind && index < 2 * KW_STACK_DEPTH && end > KW_END_UNSURE) {
		scratch->frames[index] = end;
		scratch->key.user_frames++;
	}
	return end != KW_END_NO_TABLE;
}

static __always_inline bool is_to_be_walked(const struct kw_sleeper *sleeper)
{
	__u64 phase = kw_once(sleeper->phase);

	return phase && sleeper->left < parked_before && sleeper->walks < KW_MAX_WALKS &&
	       (stacks_wanted(phase_state(phase)) || sleeper->weight);
}

/*
 * Writes a struct kw_parked_stack and its frames, once each time that a task has left its CPU.
 * Reading another task's memory takes its mmap lock and can fault pages in, so this may sleep.
 */
SEC("iter.s/task")
int walk_parked_stacks(const struct bpf_iter__task *ctx)
{
	struct kw_parked_scratch *parked = parked_scratch_at(0);
	const struct task_struct *task = ctx->task;
	__u32 index = task ? slot_find(task) : 0;
	struct kw_sleeper *sleeper = wanted_sleeper(index);
	__u64 count;

	if (!task || !parked || !sleeper || !is_to_be_walked(sleeper) ||
	    kw_bitfield(task, on_cpu) ||
	    !off_cpu_key_fill(&parked->stack.key, task, index, task->thread_info.cpu))
		return 0;
	parked->left = sleeper->left;
	parked->slot = index;
	count = frames_in(capture_kernel_of(task, parked->stack.frames, config.sampling.depth));
	parked->stack.key.kernel_frames = count;
	parked->is_final = !off_cpu_user_stack_is_wanted(&parked->stack, task, count) ||
			   parked_add_user_frames(&parked->stack, task, count) ||
			   sleeper->walks + 1 == KW_MAX_WALKS;
	count += parked->stack.key.user_frames;
	kw_opaque(count);
	if (count > 2 * KW_STACK_DEPTH || kw_bitfield(task, on_cpu) ||
	    kw_once(sleeper->left) != parked->left)
		return 0;
	/* If the reader's buffer is full, the kernel runs this again for the same task. */
	if (!bpf_seq_write(ctx->meta->seq, parked,
			   sizeof(struct kw_parked_stack) + count * sizeof(__u64)))
		sleeper->walks = parked->is_final ? KW_MAX_WALKS : sleeper->walks + 1;
	return 0;
}
