/*
 * Task iterators for the tasks that are off the CPU at a window's edge, and so fire no event. They
 * hold no scheduler lock, so any task may start to run at any moment.
 */
#include "sleeps/causes.h"
#include "sleeps/parked_runtimes.h"
#include "sleeps/stack_keys.h"
#include "sleeps/weights.h"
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
	open.cause.facts |= facts_of_descriptor(task, fd) | (sleeper->holder ? FACT_MUTEX : 0);
	/* After a lost switch, a task can be asleep in the phase of running. */
	if ((phase_state(phase) == STATE_ASLEEP ||
	     (phase_state(phase) == STATE_RUNNING && state_of(task) == STATE_ASLEEP)) &&
	    kw_once(sleeper->phase) == phase)
		bpf_seq_write(ctx->meta->seq, &open, sizeof(open));
	return 0;
}

struct parked_walk {
	const struct kw_target *target;
	struct kw_capture capture;
};

static long parked_frame(__u32 step, const struct parked_walk *walk)
{
	struct kw_unwinder *unwinder = walk->capture.unwinder;
	__u64 word = runtime_is_next(unwinder) ? runtime_step_parked(unwinder, walk->target)
					       : KW_STEP_NATIVE;

	return capture_word(&walk->capture,
			    word == KW_STEP_NATIVE ? unwind_step_in(unwinder, walk->target) : word);
}

/* Ends the stack as capture_user() does. Returns false if a later walk would get more. */
static __always_inline bool parked_add_user_frames(struct kw_scratch *scratch,
						   const struct task_struct *task, __u64 first)
{
	struct kw_unwinder *unwinder = &scratch->unwinder;
	struct parked_walk walk = { (const void *)task,
				    { unwinder, scratch->frames, first, 2 * KW_STACK_DEPTH,
				      config.unwind ? 2 * KW_STACK_DEPTH - 2 - first
						    : config.sampling.depth } };

	if (!unwind_begin_in(unwinder, task, scratch->key.id.pid))
		return true;
	bpf_loop(KW_MAX_STEPS, parked_frame, &walk, 0);
	scratch->key.user_frames =
		config.unwind ? capture_end(&walk.capture, true) : unwinder->count;
	return unwinder->frame.end != KW_END_NO_TABLE && !unwinder->is_incomplete;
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

	if (!task || !parked || !sleeper)
		return 0;
	/* A task becomes a waker, or its container gets a name, with no event of its own. */
	if (config.targets.follows_wakers && sleeper->unfollowed)
		sleeper_follow(sleeper, task, task_passes_filter(task, true));
	if (sleeper->unfollowed || !is_to_be_walked(sleeper) || kw_bitfield(task, on_cpu) ||
	    !off_cpu_key_fill(&parked->stack.key, task, index, task->thread_info.cpu))
		return 0;
	off_cpu_key_add_cause(&parked->stack.key, cause_of(task, sleeper, &(__u32){ 0 }));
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
