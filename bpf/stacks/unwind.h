/* Unwinds the current task's user stack by the tables of unwind_rules.h, a frame at a time. */
#pragma once

#include "core/maps.h"
#include "shared/unwind_rules.h"

struct kw_mapping {
	__u64 start;
	__u64 end;
	__u64 offset; /* in the file, of `start` */
	struct kw_file file;
	bool executable;
	bool anonymous;
};

/* A saved register. The value is read from the stack only if a rule needs it. */
struct kw_register {
	__u64 value;
	bool is_address;
};

struct kw_unwinder {
	__u64 mm;
	__u64 space; /* hash of the address space; changes when code may have been replaced */
	__u64 pc;
	__u64 sp;
	__u64 link; /* valid only in an interrupted frame */
	struct kw_register fp;
	struct kw_register bx;
	struct kw_mapping mapping;
	__u32 pid;
	__u8 end; /* enum kw_unwind_end, or 0 while unwinding */
	bool begun;
	bool interrupted; /* pc is not a return address */
	bool by_pointer;  /* pc came from a frame pointer, and on arm64 sp is only a bound */
};

_Static_assert(sizeof(struct kw_unwinder) == KW_UNWINDER_WORDS * sizeof(__u64),
	       "KW_UNWINDER_WORDS is stale");

/* How many times the loader has seen code mapped over other code. */
extern __u64 mappings_replaced;

/* Global functions, in unwind.bpf.c and mappings.bpf.c. */

/* Returns the next frame's address, or 0. All but the leaf are return addresses, or 1 + the pc. */
__u64 unwind_step(struct kw_unwinder *unwinder);

/* Returns whether `mm` has a mapping at the address. */
int mapping_find(struct kw_mapping *mapping, __u64 mm, __u64 address);

static __always_inline bool is_arm64(void)
{
	return bpf_core_field_exists(((struct pt_regs___arm64 *)0)->pstate);
}

#define KW_X86_USER_CS 0x33
#define KW_ARM64_32_BIT 0x10

/* Starts from the user registers saved at the last kernel entry. Fails for a 32-bit task. */
static __always_inline bool unwind_begin_in(struct kw_unwinder *unwinder,
					    const struct task_struct *task, __u32 pid)
{
	const struct mm_struct *mm = task->mm;
	const struct pt_regs___arm64 *arm;
	const struct pt_regs___x86 *x86;
	__u64 space;

	if (!mm)
		return false;
	arm = (void *)bpf_task_pt_regs((void *)task);
	x86 = (const void *)arm;
	space = hash_step(hash_step(address_of(mm), task->group_leader->start_time),
			  task->self_exec_id << 48 ^ mm->exec_vm << 24 ^ mappings_replaced);
	/* Keep the last unwind's mapping if it is still valid: it is likely to be needed again. */
	if (unwinder->space != space)
		unwinder->mapping = (struct kw_mapping){ 0 };
	unwinder->space = space;
	unwinder->mm = address_of(mm);
	unwinder->pid = pid;
	unwinder->end = unwinder->begun = unwinder->by_pointer = false;
	unwinder->fp.is_address = unwinder->bx.is_address = false;
	unwinder->interrupted = true;
	if (is_arm64()) {
		unwinder->pc = arm->pc;
		unwinder->sp = arm->sp;
		unwinder->fp.value = arm->regs[29];
		unwinder->link = arm->regs[30];
		return !(arm->pstate & KW_ARM64_32_BIT);
	}
	unwinder->pc = x86->ip;
	unwinder->sp = x86->sp;
	unwinder->fp.value = x86->bp;
	unwinder->bx.value = x86->bx;
	unwinder->link = x86->di;
	return (__u16)x86->cs == KW_X86_USER_CS;
}

/* The same for the current task. If it fails, the caller must use frame pointers instead. */
static __always_inline bool unwind_begin(struct kw_unwinder *unwinder, __u32 pid)
{
	return config.unwind && unwind_begin_in(unwinder, bpf_get_current_task_btf(), pid);
}
