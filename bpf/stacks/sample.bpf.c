/* Counts the stacks that perf events sample. */
#include "stacks/sample.h"

#define KW_X86_IP_WORD 16
#define KW_X86_CS_WORD 17
#define KW_X86_RING_MASK 3
#define KW_ARM64_PC_WORD 32
#define KW_ARM64_PSTATE_WORD 33
#define KW_ARM64_MODE_MASK 0xf

/* The loader opens a perf ring for each CPU through this map, for mmap and fork records. */
KW_MAP(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 0, __u32, __u32) sideband SEC(".maps");

char symbol_text[KW_SYMBOL_LEN];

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

static __always_inline __u64 sampled_address(const volatile __u64 *registers)
{
	__u64 address;

	if (is_arm64()) {
		address = registers[KW_ARM64_PC_WORD];
		kw_opaque(address);
		return address;
	}
	return registers[KW_X86_IP_WORD];
}

/* Returns the size of the kernel's frames, with room for the leaf if that is in the kernel. */
static __noinline long precise_capture_kernel(void *ctx, struct kw_scratch *scratch)
{
	long bytes = bpf_get_stack(ctx, scratch->frames, config.sampling.depth * sizeof(__u64), 1);

	return bytes > 0 ? bytes : (long)sizeof(__u64);
}

/* The stack is that of the interrupt, a little later. Only the registers have the event's address.
 */
static __noinline void precise_set_leaf(void *ctx, struct kw_scratch *scratch)
{
	if (scratch->key.kernel_frames || scratch->frames[0] >> KW_TAG_SHIFT != KW_TAG_SITE)
		scratch->frames[0] = sampled_address(ctx);
}

/*
 * For a precise event, bpf_get_stack() copies from perf's call chain, each part of which begins
 * with a word that names its mode.
 */
static __always_inline void frames_fill(void *ctx, struct kw_scratch *scratch,
					const struct task_struct *task, bool precise)
{
	long bytes = 0;

	if (interrupted_kernel(ctx)) {
		bytes = precise ? precise_capture_kernel(ctx, scratch)
				: capture_kernel(ctx, scratch->frames, config.sampling.depth);
		/* An interrupt that causes a VM exit arrives in kernel mode, but yields no stack.
		 */
		if (!bytes) {
			scratch->frames[0] = KW_END_GUEST;
			scratch->key.user_frames = 1;
			return;
		}
	}
	sample_frames_end(ctx, scratch, frames_in(bytes), task, precise);
	if (precise)
		precise_set_leaf(ctx, scratch);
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
	if (!task_is_measured(task) || !sample_key_begin(&scratch->key, cpu, cpu_id, cookie, task))
		return 0;
	if (cookie & KW_COOKIE_COUNTED)
		period = counted;
	else if (counted >= 2 * period)
		sums->missed += counted / period - 1;
	stack_key_fill(&scratch->key, task);
	frames_fill(ctx, scratch, task, cookie & KW_COOKIE_PRECISE);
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
