/*
 * One step of unwinding a user stack: from a frame to its caller. `other` is the task whose stack
 * it is, which only a sleepable program can read, or a constant NULL for the current task.
 */
#pragma once

#include "stacks/unwind.h"

#define KW_WORD 8

/* arm64 may sign a return address in the bits above these. */
#define KW_ADDRESS_MASK ((1ULL << 48) - 1)

/* The first bytes of the sigreturn trampoline, to recognise one that has no rule. */
#define KW_X86_SIGRETURN 0x0f0000000fc0c748ULL
#define KW_ARM64_SIGRETURN 0xd4000001d2801168ULL

/*
 * A cache of rules, by a hash of the address and its address space. All CPUs and all nested
 * captures share it without a lock: `check` is that hash XOR the rule, so a torn entry is a miss.
 */
struct kw_cached_rule {
	__u64 check;
	__u64 rule;
};

KW_ARRAY(rule_cache, struct kw_cached_rule, 0)

/* Global functions, in unwind.bpf.c. The first is frame_leave_in() for the current task. */
int frame_leave(struct kw_unwinder *unwinder, const struct kw_rule *rule);

/* Returns 0, or an enum kw_unwind_end if the address is not code or has no table yet. */
int rule_search(struct kw_unwinder *unwinder, __u64 address, struct kw_rule *rule);

#define is_current(other) (__builtin_constant_p(!(other)) && !(other))

/* Returns 0 if the address cannot be read. */
static __always_inline __u64 user_word(const struct task_struct *other, __u64 address)
{
	__u64 word;

	if (is_current(other))
		bpf_probe_read_user(&word, sizeof(word), (const void *)address);
	else
		bpf_copy_from_user_task(&word, sizeof(word), (const void *)address, (void *)other,
					0);
	return word;
}

static __always_inline __u64 value_of(const struct task_struct *other,
				      const struct kw_register *saved)
{
	return saved->is_address ? user_word(other, saved->value) : saved->value;
}

static __always_inline void note_saved(struct kw_register *saved, __u64 cfa, __u16 at)
{
	if (at != KW_SAVED_NOWHERE)
		*saved = (struct kw_register){ at == KW_SAVED_UNKNOWN ? 0
								      : cfa - (__u64)at * KW_WORD,
					       true };
}

/* The kernel saved the interrupted registers in the signal frame, at these offsets. */
static __always_inline void leave_signal(struct kw_unwinder *unwinder,
					 const struct task_struct *other)
{
	__u64 frame = unwinder->sp;

	unwinder->fp = (struct kw_register){ frame + (is_arm64() ? 544 : 120), true };
	unwinder->bx = (struct kw_register){ frame + 128, true };
	unwinder->link = user_word(other, frame + (is_arm64() ? 552 : 104));
	unwinder->sp = user_word(other, frame + (is_arm64() ? 560 : 160));
	unwinder->pc = user_word(other, frame + (is_arm64() ? 568 : 168));
	unwinder->interrupted = true;
	unwinder->by_pointer = false;
}

static __always_inline void follow_pointer(struct kw_unwinder *unwinder,
					   const struct task_struct *other)
{
	__u64 fp = value_of(other, &unwinder->fp);

	if (fp < unwinder->sp || fp % KW_WORD)
		unwinder->end = KW_END_UNSURE;
	unwinder->pc = user_word(other, fp + KW_WORD) & KW_ADDRESS_MASK;
	unwinder->sp = fp + 2 * KW_WORD;
	unwinder->fp = (struct kw_register){ fp, true };
	unwinder->bx = (struct kw_register){ 0 };
	unwinder->by_pointer = true;
	unwinder->interrupted = false;
}

static __always_inline __u64 cfa_of(const struct kw_unwinder *unwinder,
				    const struct task_struct *other, const struct kw_rule *rule)
{
	__s64 offset = rule->cfa >> KW_RULE_OFFSET_SHIFT;

	switch (rule->cfa & KW_RULE_KIND_MASK) {
	case KW_RULE_FP:
		return value_of(other, &unwinder->fp) + offset;
	case KW_RULE_BX:
		return value_of(other, &unwinder->bx) + offset;
	case KW_RULE_AT_FP:
		return user_word(other, value_of(other, &unwinder->fp) + offset);
	case KW_RULE_AT_SP:
		return user_word(other, unwinder->sp + offset) + KW_WORD;
	case KW_RULE_PLT:
		return unwinder->sp + ((__s64)(unwinder->pc % 16) >= offset ? 2 : 1) * KW_WORD;
	default:
		/* On arm64 fp points at its own save area, which can be anywhere in the frame. */
		if (is_arm64() && unwinder->by_pointer)
			return value_of(other, &unwinder->fp) + (__u64)rule->fp_at * KW_WORD;
		return unwinder->sp + offset;
	}
}

static __always_inline void follow_rule(struct kw_unwinder *unwinder,
					const struct task_struct *other, const struct kw_rule *rule)
{
	bool in_link = rule->cfa & KW_RULE_IN_LINK;
	__u64 cfa = cfa_of(unwinder, other, rule);

	if (cfa < unwinder->sp + !in_link || (in_link && !unwinder->interrupted))
		unwinder->end = KW_END_BAD_STACK;
	unwinder->pc = in_link ? unwinder->link
			       : user_word(other, cfa - (is_arm64() ? (__u64)rule->other_at : 1) *
								  KW_WORD);
	unwinder->pc &= KW_ADDRESS_MASK;
	if ((rule->cfa & KW_RULE_KIND_MASK) == KW_RULE_AT_FP)
		unwinder->fp = (struct kw_register){ value_of(other, &unwinder->fp), true };
	else
		note_saved(&unwinder->fp, cfa, rule->fp_at);
	note_saved(&unwinder->bx, cfa, rule->other_at);
	unwinder->sp = cfa;
	unwinder->interrupted = unwinder->by_pointer = false;
}

/* Returns whether this was a signal frame, whose address does not follow a call. */
static __always_inline bool frame_leave_in(struct kw_unwinder *unwinder,
					   const struct task_struct *other,
					   const struct kw_rule *rule)
{
	enum kw_rule_kind kind = rule->cfa & KW_RULE_KIND_MASK;

	if (kind <= KW_RULE_NONE &&
	    user_word(other, unwinder->pc) == (is_arm64() ? KW_ARM64_SIGRETURN : KW_X86_SIGRETURN))
		kind = KW_RULE_SIGNAL;
	if (kind == KW_RULE_FRAME_POINTER)
		follow_pointer(unwinder, other);
	else if (kind == KW_RULE_NONE)
		unwinder->end = KW_END_NO_RULE;
	else if (kind == KW_RULE_ENTRY)
		unwinder->end = KW_END_WHOLE;
	else if (kind == KW_RULE_SIGNAL)
		leave_signal(unwinder, other);
	else
		follow_rule(unwinder, other, rule);
	return kind == KW_RULE_SIGNAL;
}

/* See unwind_step(). Without unwind tables it follows frame pointers. */
static __always_inline __u64 unwind_step_in(struct kw_unwinder *unwinder,
					    const struct task_struct *other)
{
	union kw_unwind_word found;
	bool is_return = !unwinder->interrupted;
	__u64 address = unwinder->pc - is_return, hash = hash_step(unwinder->space, address);
	struct kw_cached_rule *cached = rule_cache_at(hash & config.rule_cache_mask);

	if (!config.unwind) {
		follow_pointer(unwinder, other);
		return address + is_return;
	}
	if (!cached)
		return 0;
	found.bits = kw_once(cached->rule);
	if ((kw_once(cached->check) ^ found.bits) != hash) {
		found.rule = (struct kw_rule){ .cfa = KW_RULE_FRAME_POINTER };
		unwinder->end = rule_search(unwinder, address, &found.rule);
		if (unwinder->end)
			return unwinder->end == KW_END_NO_TABLE ? address + unwinder->begun : 0;
		*cached = (struct kw_cached_rule){ hash ^ found.bits, found.bits };
	}
	address += unwinder->begun;
	unwinder->begun = true;
	return address + ((is_current(other) ? frame_leave(unwinder, &found.rule)
					     : frame_leave_in(unwinder, other, &found.rule)) &
			  is_return);
}
