/*
 * One step of unwinding a live task's user stack. `target` is that task, which only a sleepable
 * program can read, or a constant NULL for the current task.
 */
#pragma once

#include "shared/runtime_walk.h"
#include "stacks/unwind.h"

/* The word of each x86 register in struct pt_regs, in 4 bits for each DWARF number but rsp's. */
#define KW_X86_PT_REGS_ORDER 0x0123678904ed5bcaULL

/*
 * All CPUs and all nested captures share a cache without a lock: `check` is the hash of the key XOR
 * the value, so a torn entry is a miss.
 */
struct kw_cache_entry {
	__u64 check;
	__u64 value;
};

/* Rules, by the address and its address space. The enum kw_code is XORed into `check` too. */
KW_ARRAY(rule_cache, struct kw_cache_entry, 0)

/*
 * Global functions, in unwind.bpf.c. These three are the functions of the same names with `_in`,
 * for the current task. The verifier goes through each once, and its stack is not the caller's.
 */
int rule_check(struct kw_unwinder *unwinder);
__u64 register_find(const struct kw_unwinder *unwinder);
int frame_leave(struct kw_unwinder *unwinder, __u64 base);

/* Sets the unwinder's rule. Returns 0, or an enum kw_unwind_end if there is none. */
int rule_search(struct kw_unwinder *unwinder);

/* Whether the walk has left the stack with which its thread started. */
int is_on_fiber(struct kw_unwinder *unwinder);

#define is_current(target) (__builtin_constant_p(!(target)) && !(target))

static __always_inline bool target_is_arm64(const struct kw_target *target)
{
	return is_arm64();
}

static __always_inline bool target_read(const struct kw_target *target, void *to, __u64 size,
					__u64 address)
{
	if (is_current(target))
		return !bpf_probe_read_user(to, size, (const void *)address);
	return !bpf_copy_from_user_task(to, size, (const void *)address, (void *)target, 0);
}

static __always_inline __u64 target_word(const struct kw_target *target, __u64 address)
{
	__u64 word;

	target_read(target, &word, sizeof(word), address);
	return word;
}

static __always_inline __u64 target_code(const struct kw_target *target, __u64 address)
{
	return target_word(target, address);
}

static __always_inline __u64 target_register(const struct kw_target *target, __u32 number)
{
	void *task = is_current(target) ? bpf_get_current_task_btf() : (void *)target;
	__u64 index = is_arm64() ? number : KW_X86_PT_REGS_ORDER >> 4 * (number % 16) & 0xf;

	return kernel_word(address_of((void *)bpf_task_pt_regs(task)) + index * KW_WORD);
}

static __always_inline void rule_check_in(struct kw_unwinder *unwinder,
					  const struct kw_target *target)
{
	unwinder->found.rule = rule_checked(&unwinder->frame, target, unwinder->found.rule);
}

static __always_inline __u64 register_find_in(const struct kw_unwinder *unwinder,
					      const struct kw_target *target)
{
	return register_for(&unwinder->frame, target, unwinder->found.rule);
}

static __always_inline void frame_leave_in(struct kw_unwinder *unwinder,
					   const struct kw_target *target, __u64 base)
{
	struct kw_frame *frame = &unwinder->frame;
	struct kw_rule rule = unwinder->found.rule;

	if (rule.kind == KW_RULE_FRAME_POINTER && frame->interrupted)
		rule = rule_without_table(frame, target, value_of(target, &frame->fp));
	if (rule_is_common(rule))
		leave_common(frame, target, rule);
	else
		leave_unusual(frame, target, rule, base);
}

/* Returns false, and sets `end`, if the address is not code or has no table yet. */
static __always_inline bool rule_get(struct kw_unwinder *unwinder, const struct kw_target *target)
{
	struct kw_frame *frame = &unwinder->frame;
	__u64 hash = hash_step(unwinder->space, 2 * frame->pc + frame->interrupted);
	struct kw_cache_entry *cached = rule_cache_at(hash & config.rule_cache_mask);
	__u64 bits, code;

	if (!cached)
		return false;
	unwinder->found.bits = bits = kw_once(cached->value);
	unwinder->code = code = kw_once(cached->check) ^ bits ^ hash;
	if (code < KW_CODES)
		return true;
	frame->end = rule_search(unwinder);
	if (frame->end)
		return false;
	if (is_current(target))
		rule_check(unwinder);
	else
		rule_check_in(unwinder, target);
	*cached = (struct kw_cache_entry){ hash ^ unwinder->found.bits ^ unwinder->code,
					   unwinder->found.bits };
	return true;
}

/* Whether to look for a runtime first. The step is then taken again. */
static __always_inline bool runtime_is_due(struct kw_unwinder *unwinder)
{
	__u32 bit = 1 << unwinder->code % KW_CODES;

	if (!config.runtimes || !kw_unlikely(unwinder->code) || unwinder->tried & bit)
		return false;
	unwinder->tried |= bit;
	unwinder->stage = KW_STAGE_ATTACHING;
	return true;
}

/* See unwind_step(). Without unwind tables it follows frame pointers. */
static __always_inline __u64 unwind_step_in(struct kw_unwinder *unwinder,
					    const struct kw_target *target)
{
	struct kw_frame *frame = &unwinder->frame;
	__u64 address = frame->pc;

	if (!config.unwind) {
		follow_pointer(frame, target);
		frame->end = address ? frame->end : KW_END_UNSURE;
		return address;
	}
	if (!rule_get(unwinder, target)) {
		/* Some libraries begin a fiber with no return address. */
		if (!frame->pc && !frame->by_pointer && is_on_fiber(unwinder))
			frame->end = KW_END_WHOLE;
		return frame->end == KW_END_NO_TABLE ? frame_rule_address(frame) + frame->begun : 0;
	}
	if (runtime_is_due(unwinder))
		return 0;
	address = address_tagged(unwinder, frame_address(frame, unwinder->found.rule));
	frame->begun = true;
	if (unwinder->found.rule.kind == KW_RULE_UNCALLED) {
		frame->end = is_on_fiber(unwinder) ? KW_END_WHOLE : frame_dead_end(frame);
		return frame->end == KW_END_WHOLE ? address : 0;
	}
	if (!is_current(target))
		frame_leave_in(unwinder, target, register_find_in(unwinder, target));
	else if (rule_is_common(unwinder->found.rule))
		leave_common(frame, target, unwinder->found.rule);
	else
		frame_leave(unwinder, register_find(unwinder));
	return address;
}
