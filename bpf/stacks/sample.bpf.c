/* Counts the stacks that perf events sample. */
#include "stacks/table.h"
#include "tasks/slots.h"

#define KW_X86_CS_WORD 17
#define KW_X86_RING_MASK 3
#define KW_ARM64_PSTATE_WORD 33
#define KW_ARM64_MODE_MASK 0xf

/* The loader opens a perf ring for each CPU through this map, for mmap and fork records. */
KW_MAP(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 0, __u32, __u32) sideband SEC(".maps");

char symbol_text[KW_SYMBOL_LEN];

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

/*
 * The program's context begins with the interrupted registers, laid out as for ptrace. The verifier
 * requires each read to be a whole word at a constant offset.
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

static __always_inline void frames_fill(void *ctx, struct kw_scratch *scratch,
					const struct task_struct *task)
{
	struct kw_capture capture = { &scratch->unwinder, scratch->frames,
				      .limit = 2 * KW_STACK_DEPTH };
	long bytes = capture_kernel(ctx, scratch->frames, config.sampling.depth);
	__u64 count = frames_in(bytes);

	/* An interrupt that causes a VM exit arrives in kernel mode, but yields no stack. */
	if (!bytes && interrupted_kernel(ctx)) {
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
	if (!user_stack_is_readable(task)) {
		scratch->frames[count] = KW_END_NO_STACK;
		scratch->key.user_frames = count != 0;
		return;
	}
	capture.first = count;
	count = config.sampling.depth == 1 ? capture_runtime_leaf(capture, scratch->key.id.pid) : 0;
	scratch->key.user_frames = count
					   ?: capture_user(ctx, capture, config.sampling.depth,
							   scratch->key.id.pid, true);
}

/*
 * The counter's delta since the last sample on this CPU, whether or not that was kept. A clock
 * event also counts while the CPU idles unsampled, so its delta is valid only within a time slice.
 */
static __always_inline __u64 counter_advance(void *ctx, __u64 cookie, struct kw_sample_sums *sums,
					     const struct task_struct *task)
{
	__u64 slice = tag_of(task) + (task->nvcsw + task->nivcsw) * KW_GOLDEN;
	bool valid = !(cookie & KW_COOKIE_CLOCK) || sums->slice == slice;
	struct bpf_perf_event_value value;
	__u64 last = sums->counter;

	if (bpf_perf_prog_read_value(ctx, &value, sizeof(value)))
		return cookie >> KW_COOKIE_PERIOD_SHIFT;
	sums->counter = value.counter;
	sums->slice = slice;
	return valid ? value.counter - last : cookie >> KW_COOKIE_PERIOD_SHIFT;
}

/* Returning nonzero makes the kernel write a record to the perf ring, which wakes the reader. */
SEC("perf_event")
int on_sample(void *ctx)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	__u64 cookie = bpf_get_attach_cookie(ctx);
	__u64 period = cookie >> KW_COOKIE_PERIOD_SHIFT;
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_sampler *sampler = samplers_at(cpu_id);
	struct kw_scratch *scratch = scratch_of(KW_WRITER_SAMPLE, cpu_id);
	struct kw_cpu *cpu = cpus_at(cpu_id);
	enum kw_stack_result result;
	struct kw_sample_sums *sums;
	__u64 counted;

	if (!sampler || !scratch || !cpu)
		return 0;
	sums = &sampler->events[cookie % KW_PERF_EVENTS];
	counted = counter_advance(ctx, cookie, sums, task);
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
	stack_key_fill(&scratch->key, task);
	frames_fill(ctx, scratch, task);
	result = stack_table_add(cpu, KW_WRITER_SAMPLE, scratch, period);
	if (result != KW_STACK_NO_ROOM)
		return result == KW_STACK_WAKE_READER;
	sums->overflow_samples++;
	sums->overflow_period += period;
	return 0;
}

/* Never attached. Symbolizes a kernel address, even where /proc/kallsyms hides addresses. */
SEC("raw_tp")
int name_address(const __u64 *arguments)
{
	__u64 address = arguments[0];

	bpf_snprintf(symbol_text, sizeof(symbol_text), "%pS", &address, sizeof(address));
	return 0;
}
