/*
 * Counts the stacks that perf events sample. The kernel lets no such program interrupt another, so
 * a CPU's scratch space and sums need no lock.
 */
#include "shared/generation.h"
#include "shared/stacks.h"
#include "stacks/unwind.h"
#include "tasks/slots.h"
#include "tasks/targets.h"
#include "work/rows.h"

#define KW_STACK_PROBES 16

/* The reader is woken when this share of a generation is used. */
#define KW_WAKE_SHARE 4

#define KW_X86_CS_WORD 17
#define KW_X86_RING_MASK 3
#define KW_ARM64_PSTATE_WORD 33
#define KW_ARM64_MODE_MASK 0xf

struct kw_scratch {
	struct kw_stack_key key;
	__u64 frames[2 * KW_STACK_DEPTH];
	struct kw_unwinder unwinder;
};

KW_ARRAY(samplers, struct kw_sampler, BPF_F_MMAPABLE)
KW_ARRAY(stack_scratch, struct kw_scratch, 0)

/* The loader also sets the size of a generation. An index entry is 1 + the record's word, or 0. */
KW_ARRAY(generations, struct kw_generation, BPF_F_MMAPABLE)
KW_ARRAY(stack_index, __u64, BPF_F_MMAPABLE)

/* The loader opens one ring for each CPU through this map, for the kernel's own records. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} sideband SEC(".maps");

char symbol_text[KW_SYMBOL_LEN];

static __always_inline __u32 frames_of(const struct kw_stack_key *key)
{
	return key->kernel_frames + key->user_frames;
}

/* The loops are in global functions, so that the verifier walks what follows them only once. */
__noinline __u64 stack_hash(const struct kw_scratch *scratch)
{
	const __u64 *words = (const __u64 *)scratch;
	__u64 hash = 0, count;

	if (!scratch)
		return 0;
	count = sizeof(scratch->key) / sizeof(*words) + frames_of(&scratch->key);
	for (__u64 i = 0; i < offsetof(struct kw_scratch, unwinder) / sizeof(*words); i++) {
		__u64 reached = i;

		kw_opaque(reached);
		if (reached >= count)
			break;
		hash = hash_step(hash, words[i]);
	}
	return hash;
}

static __always_inline struct kw_stack *stack_at(__u32 which, __u64 word)
{
	struct kw_generation *generation = generations_at(which);

	kw_opaque(word);
	if (!generation || word > config.sampling.words - KW_STACK_MAX_WORDS)
		return NULL;
	return (struct kw_stack *)&generation->words[word];
}

__noinline int stack_store(const struct kw_scratch *scratch, __u32 which, __u64 word)
{
	struct kw_stack *stack = stack_at(which, word);
	__u64 count;

	if (!scratch || !stack)
		return 0;
	stack->key = scratch->key;
	count = frames_of(&scratch->key);
	for (__u64 i = 0; i < 2 * KW_STACK_DEPTH; i++) {
		__u64 reached = i;

		kw_opaque(reached);
		if (reached >= count)
			break;
		stack->frames[i] = scratch->frames[i];
	}
	return 0;
}

static __always_inline __u32 index_place(__u32 which, __u64 hash, __u32 probe)
{
	return which * (config.sampling.index_mask + 1) +
	       (probe_of(hash, probe) & config.sampling.index_mask);
}

/* Returns whether the stack was there. */
__noinline int stack_count(__u32 which, __u64 hash, __u64 period)
{
	for (__u32 probe = 0; probe < KW_STACK_PROBES; probe++) {
		const __u64 *entry = stack_index_at(index_place(which, hash, probe));
		struct kw_stack *stack = entry ? stack_at(which, *entry - 1) : NULL;

		if (!stack)
			break;
		if (stack->hash == hash) {
			stack->samples++;
			stack->period += period;
			return true;
		}
	}
	return false;
}

/* A record that finds no entry is still drained. Its next sample just makes another. */
__noinline __u32 stack_index_add(__u32 which, __u64 hash, __u32 word)
{
	__u32 place = 0;

	for (__u32 probe = 0; probe < KW_STACK_PROBES; probe++) {
		__u64 *entry;

		place = index_place(which, hash, probe);
		entry = stack_index_at(place);
		if (!entry || (!*entry && !__sync_val_compare_and_swap(entry, 0, word + 1)))
			break;
	}
	return place;
}

static __always_inline bool crosses(__u64 before, __u64 added, __u64 mark)
{
	return before <= mark && before + added > mark;
}

/* Returns whether the reader should be woken. */
static __always_inline bool stack_add(const struct kw_scratch *scratch, __u32 which, __u64 period,
				      struct kw_sample_sums *sums)
{
	__u64 length = KW_STACK_HEAD_WORDS + frames_of(&scratch->key);
	struct kw_generation *generation = generations_at(which);
	__u64 hash = stack_hash(scratch), taken, word;
	struct kw_stack *stack = NULL;

	if (!generation || stack_count(which, hash, period))
		return false;
	taken = __sync_fetch_and_add(&generation->taken, KW_TAKEN_STACK + length);
	word = taken % KW_TAKEN_STACK;
	if (stack_fits(taken / KW_TAKEN_STACK, word, config.sampling.stacks, config.sampling.words))
		stack = stack_at(which, word);
	if (!stack) {
		sums->overflow_samples++;
		sums->overflow_period += period;
		return false;
	}
	stack->hash = hash;
	stack->samples = 1;
	stack->period = period;
	stack->first_ns = bpf_ktime_get_ns();
	stack_store(scratch, which, word);
	stack->indexed_at = stack_index_add(which, hash, word);
	if (config.cgroups)
		cgroup_remember_path(bpf_get_current_task_btf()->cgroups->dfl_cgrp);
	return taken / KW_TAKEN_STACK == config.sampling.stacks / KW_WAKE_SHARE ||
	       crosses(word, length, config.sampling.words / KW_WAKE_SHARE);
}

static __always_inline __u8 context_find(struct kw_stack_key *key, const struct kw_cpu *cpu,
					 __u64 cookie, const struct task_struct *task)
{
	const struct kw_task *slot;
	__u64 depth;

	depth = cpu->ledger.irq_depth - (cookie & KW_COOKIE_OWN_IRQ ? 2 : 1);
	kw_opaque(depth);
	if (depth < KW_IRQ_DEPTH && !(cookie & KW_COOKIE_CLOCK)) {
		key->context_row = cpu->ledger.irq_frames[depth].row;
		return CLASS_IRQ;
	}
	if (cpu->ledger.softirq < 0) {
		key->context_row = softirq_level_row(cpu, key->cpu);
		return cpu->bh_work.start ? CLASS_WORKQUEUE : CLASS_SOFTIRQ;
	}
	slot = tasks_at(ledger_slot(&cpu->ledger));
	if (slot && slot->in_work && slot->tag == tag_of(task)) {
		key->context_row = slot->work.row;
		return CLASS_WORKQUEUE;
	}
	return task->pid ? CLASS_TASK : CLASS_NONE;
}

static __always_inline void key_fill(struct kw_stack_key *key, const struct task_struct *task)
{
	comm_copy(key->comm, task);
	TASK_ID_FILL(key->id, task);
	if (config.cgroups)
		key->cgroup = cgroup_id_of(task);
}

/* Returns their size in bytes, or a negative errno. */
static __always_inline long frames_take(void *event, __u64 *frames, __u64 flags)
{
	return bpf_get_stack(event, frames, config.sampling.depth * sizeof(*frames), flags);
}

static __always_inline __u64 frames_in(long bytes)
{
	return bytes > 0 ? bytes / sizeof(__u64) : 0;
}

/*
 * A program's context begins with the interrupted registers, laid out as for ptrace. The verifier
 * wants each read as a whole word, at a constant offset.
 */
static __always_inline bool interrupted_kernel(const volatile __u64 *registers)
{
	__u64 mode;

	if (is_arm64()) {
		mode = registers[KW_ARM64_PSTATE_WORD] & KW_ARM64_MODE_MASK;
		kw_opaque(mode);
		return mode != 0;
	}
	return !(registers[KW_X86_CS_WORD] & KW_X86_RING_MASK);
}

/* The user's part may fill all the room that the kernel's leaves. */
static long unwind_frame(__u32 step, struct kw_scratch **place)
{
	struct kw_scratch *scratch = *place;
	__u64 word = scratch->unwinder.end, count = frames_of(&scratch->key);

	kw_opaque(count);
	if (count >= 2 * KW_STACK_DEPTH || word == KW_END_UNSURE)
		return true;
	if (!word)
		word = count == 2 * KW_STACK_DEPTH - 1 ? KW_END_DEPTH
						       : unwind_step(&scratch->unwinder);
	scratch->frames[count] = word;
	scratch->key.user_frames += word != 0;
	return word && word < KW_ENDS;
}

static __always_inline void frames_fill(void *event, struct kw_scratch *scratch,
					const struct task_struct *task)
{
	long bytes = frames_take(event, scratch->frames, 0);
	__u64 count = frames_in(bytes);

	/* An interrupt that ends a guest's run is taken in the kernel, which then walks no stack.
	 */
	if (!bytes && interrupted_kernel(event)) {
		scratch->frames[0] = KW_END_GUEST;
		scratch->key.user_frames = 1;
		return;
	}
	kw_opaque(count);
	if (count > KW_STACK_DEPTH)
		return;
	scratch->key.kernel_frames = count;
	if ((config.sampling.depth == 1 && count) || task->flags & PF_KTHREAD)
		return;
	if (!user_stack_is_open(task)) {
		scratch->frames[count] = KW_END_NO_STACK;
		scratch->key.user_frames = count != 0;
	} else if (config.sampling.depth > 1 &&
		   unwind_begin(&scratch->unwinder, scratch->key.id.pid)) {
		bpf_loop(2 * KW_STACK_DEPTH + 1, unwind_frame, &scratch, 0);
	} else {
		scratch->key.user_frames =
			frames_in(frames_take(event, scratch->frames + count, BPF_F_USER_STACK));
	}
}

/*
 * How far the event has counted since its last sample on this CPU, kept or not. A clock also runs
 * while the CPU idles unsampled, so its count holds only within one task's stay on the CPU.
 */
static __always_inline __u64 counter_advance(void *event, __u64 cookie, struct kw_sample_sums *sums,
					     const struct task_struct *task)
{
	__u64 slice = tag_of(task) + (task->nvcsw + task->nivcsw) * KW_GOLDEN;
	bool holds = !(cookie & KW_COOKIE_CLOCK) || sums->slice == slice;
	struct bpf_perf_event_value value;
	__u64 last = sums->counter;

	if (bpf_perf_prog_read_value(event, &value, sizeof(value)))
		return cookie >> KW_COOKIE_PERIOD_SHIFT;
	sums->counter = value.counter;
	sums->slice = slice;
	return holds ? value.counter - last : cookie >> KW_COOKIE_PERIOD_SHIFT;
}

/* A result other than 0 has the kernel write a record to the ring, which wakes the reader. */
SEC("perf_event")
int on_sample(void *event)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	__u64 cookie = bpf_get_attach_cookie(event);
	__u64 period = cookie >> KW_COOKIE_PERIOD_SHIFT;
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_sampler *sampler = samplers_at(cpu_id);
	struct kw_scratch *scratch = stack_scratch_at(cpu_id);
	struct kw_cpu *cpu = cpus_at(cpu_id);
	struct kw_sample_sums *sums;
	__u64 counted;
	bool wake;

	if (!sampler || !scratch || !cpu)
		return 0;
	sums = &sampler->events[cookie % KW_PERF_EVENTS];
	counted = counter_advance(event, cookie, sums, task);
	if (!task_is_target(task))
		return 0;
	scratch->key = (struct kw_stack_key){ .cpu = cpu_id, .event = cookie % KW_PERF_EVENTS };
	if (config.sampling.contexts) {
		scratch->key.context = context_find(&scratch->key, cpu, cookie, task);
		if (!(config.sampling.contexts >> scratch->key.context & 1))
			return 0;
	}
	if (cookie & KW_COOKIE_COUNTED)
		period = counted;
	else if (counted >= 2 * period)
		sums->missed += counted / period - 1;
	key_fill(&scratch->key, task);
	frames_fill(event, scratch, task);
	wake = stack_add(
		scratch,
		generation_enter(cpu, KW_WRITER_SAMPLE, &generations_in_use[KW_TABLE_STACKS]),
		period, sums);
	generation_leave(cpu, KW_WRITER_SAMPLE);
	return wake;
}

/* Never attached. The kernel names its own addresses, also where /proc/kallsyms hides them. */
SEC("raw_tp")
int name_address(const __u64 *arguments)
{
	__u64 address = arguments[0];

	bpf_snprintf(symbol_text, sizeof(symbol_text), "%pS", &address, sizeof(address));
	return 0;
}
