/*
 * Finds why a task is asleep, and who is waking it. A sleeper's saved registers still hold its
 * system call and the arguments, so no hook on system calls is needed.
 */
#pragma once

#include "sleeps/senders.h"
#include "stacks/unwind.h"
#include "tasks/slots.h"

/* The value of a contended mutex in glibc and in Rust. */
#define KW_MUTEX_CONTENDED 2

#define KW_NO_FD (~0U)
#define KW_RARE_STATES                                                                             \
	(TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT | __TASK_STOPPED | __TASK_TRACED | TASK_FROZEN)

/* In causes.bpf.c. For each system call, a mask of enum call_trait. */
extern const volatile __u8 call_traits[KW_CALLS];

/* A global function. `entry` is the address of a pointer to a struct file. */
__u32 descriptor_facts(__u64 entry);

static __noinline __attribute__((unused)) __u32 current_slot_find(void)
{
	return slot_find(bpf_get_current_task_btf());
}

/* After a lost switch, the ledger still has the task that ran before. */
static __always_inline struct kw_sleeper *current_sleeper(void)
{
	const struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	const struct task_struct *current = bpf_get_current_task_btf();

	if (!cpu)
		return NULL;
	return sleepers_at(kw_unlikely(cpu->ledger.task != tag_of(current))
				   ? current_slot_find()
				   : ledger_slot(&cpu->ledger));
}

struct kw_call {
	__u64 number; /* negative outside a system call */
	__u32 arguments[3];
};

/* A 32-bit program has other numbers, so its call counts as unknown. */
static __always_inline struct kw_call call_of(const struct task_struct *task)
{
	const struct pt_regs___arm64 *arm = (void *)bpf_task_pt_regs((void *)task);
	const struct pt_regs___x86 *x86 = (const void *)arm;
	struct kw_call call;
	bool is_32_bit;

	if (is_arm64()) {
		call = (struct kw_call){ (__s64)arm->syscallno,
					 { arm->orig_x0, arm->regs[1], arm->regs[2] } };
		is_32_bit = arm->pstate & KW_ARM64_32_BIT;
	} else {
		call = (struct kw_call){ x86->orig_ax, { x86->di, x86->si, x86->dx } };
		is_32_bit = (__u16)x86->cs != KW_X86_USER_CS;
	}
	if (kw_unlikely(is_32_bit || call.number >= KW_CALLS) && (__s64)call.number >= 0)
		call.number = KW_CALL_NONE;
	return call;
}

static __always_inline __u32 traits_of(__u64 number)
{
	kw_opaque(number);
	return number < KW_CALLS ? call_traits[number] : 0;
}

/* Reads a one-bit member of type `unsigned`, without the jumps of kw_bitfield(). */
#define task_flag(task, member)                                                                    \
	(bpf_core_field_exists((task)->member)                                                     \
		 ? (__u64) * (const __u32 *)((const void *)(task) +                                \
					     __CORE_RELO(task, member, BYTE_OFFSET))               \
				   << __CORE_RELO(task, member, LSHIFT_U64) >>                     \
			   63                                                                      \
		 : 0)

static __noinline __attribute__((unused)) __u32 rare_state_facts(const struct task_struct *task,
								 __u64 lock)
{
	__u32 state = task->__state, facts = 0;

	if (state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) && !(state & TASK_NOLOAD))
		facts |= FACT_UNINTERRUPTIBLE;
	/* A parent in vfork() counts as frozen too, but is uninterruptible. */
	if (state & (__TASK_STOPPED | __TASK_TRACED | TASK_FROZEN) ||
	    (task_flag(task, frozen) && !facts))
		facts |= FACT_STOPPED;
	if (lock || state & TASK_RTLOCK_WAIT)
		facts |= FACT_KERNEL_LOCK;
	if (task_flag(task, in_iowait))
		facts |= FACT_IOWAIT;
	/* Pressure stall accounting may be off. Some kernel threads have PF_MEMALLOC for life. */
	if (task_flag(task, in_memstall) ||
	    (task->flags & (PF_MEMALLOC | PF_KTHREAD)) == PF_MEMALLOC)
		facts |= FACT_MEMSTALL;
	return facts;
}

static __always_inline __u32 state_facts(const struct task_struct *task,
					 const struct kw_sleeper *sleeper)
{
	__u64 rare = (task->__state & KW_RARE_STATES) | (task->flags & PF_MEMALLOC) |
		     sleeper->lock | task_flag(task, frozen) | task_flag(task, in_iowait) |
		     task_flag(task, in_memstall);

	kw_opaque(rare);
	return kw_unlikely(rare) ? rare_state_facts(task, sleeper->lock) : 0;
}

static __always_inline __u32 facts_of_descriptor(const struct task_struct *task, __u32 fd)
{
	const struct files_struct *files =
		config.sleeps.reads_descriptors && fd != KW_NO_FD ? task->files : NULL;
	const struct fdtable *table = files ? files->fdt : NULL;

	if (!table || fd >= table->max_fds)
		return 0;
	return descriptor_facts(address_of(table->fd) + (__u64)fd * sizeof(void *));
}

static __always_inline bool has_robust_list(const struct task_struct *task)
{
	const struct task_struct___futex *newer = (const void *)task;

	return bpf_core_field_exists(newer->futex) ? newer->futex.robust_list : task->robust_list;
}

/*
 * Not only mutexes sleep on that value:
 *
 *	FUTEX_WAIT		glibc's mutexes, and musl's conditions and joins
 *	FUTEX_WAIT_BITSET	Rust's mutexes, and a condition whose counter has reached it
 *
 * Only glibc gives every thread a list of robust futexes. A mutex has no clock and no timeout.
 */
static __always_inline bool contended_value_is_mutex(const struct task_struct *task,
						     __u32 operation)
{
	const struct pt_regs___arm64 *arm = (void *)bpf_task_pt_regs((void *)task);
	const struct pt_regs___x86 *x86 = (const void *)arm;

	if (operation == FUTEX_WAIT)
		return has_robust_list(task);
	return !(operation & FUTEX_CLOCK_REALTIME) && !(is_arm64() ? arm->regs[3] : x86->r10);
}

/* musl's mutexes and robust ones sleep on FUTEX_WAITERS plus the owner, or plus a small number. */
static __always_inline bool futex_is_mutex(const struct task_struct *task, struct kw_call call)
{
	__u32 operation = call.arguments[1] & ~FUTEX_PRIVATE_FLAG, value = call.arguments[2];
	__u32 command = operation & ~FUTEX_CLOCK_REALTIME;

	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
		return true;
	if (value == KW_MUTEX_CONTENDED)
		return contended_value_is_mutex(task, operation);
	return command == FUTEX_WAIT && value - (FUTEX_WAITERS + 1) < PID_MAX_LIMIT;
}

/* With no timeout either, it is a pause(), for which arm64 has no system call. */
static __always_inline bool poll_is_timer(struct kw_call call)
{
	return !call.arguments[1] && call.arguments[2] && call.arguments[2] != (__u32)-1;
}

/* Leaves out the facts of the descriptor. Sets `*fd` only if the call has one. */
static __always_inline struct kw_sleep_cause cause_of(const struct task_struct *task,
						      const struct kw_sleeper *sleeper, __u32 *fd)
{
	__u32 facts = state_facts(task, sleeper), traits;
	struct kw_call call;

	/* A worker of io_uring or vhost has a copy of its creator's registers. */
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER))
		return (struct kw_sleep_cause){ KW_WAKER_NONE, KW_CALL_NONE,
						facts | FACT_KERNEL_THREAD };
	call = call_of(task);
	if (call.number >= KW_CALLS)
		return (struct kw_sleep_cause){ KW_WAKER_NONE, KW_CALL_NONE, facts | FACT_NO_CALL };
	traits = traits_of(call.number);
	if (traits & CALL_ON_DESCRIPTOR)
		*fd = call.arguments[0];
	else if (traits & CALL_FUTEX)
		facts |= futex_is_mutex(task, call) ? FACT_MUTEX : 0;
	else if (traits & CALL_COUNT_FIRST ? !call.arguments[0]
					   : traits & CALL_COUNT_SECOND && poll_is_timer(call))
		facts |= FACT_NO_DESCRIPTORS;
	return (struct kw_sleep_cause){ KW_WAKER_NONE, call.number, facts };
}

/* A thread wakes whoever joins it before it has an exit state. A pipe closes before that, too. */
static __always_inline __u32 waker_facts(const struct task_struct *waker, __u32 call)
{
	__u32 traits = traits_of(call);

	if (kw_unlikely(waker->flags & (PF_EXITING | PF_KTHREAD)))
		return waker->exit_state || (traits & CALL_FUTEX && waker->flags & PF_EXITING)
			       ? FACT_BY_EXIT
			       : 0;
	return traits & CALL_POLLS && traits_of(call_of(waker).number) & CALL_SIGNALS
		       ? FACT_BY_SIGNAL
		       : 0;
}

static __always_inline __u32 relayed_sender(__u32 index)
{
	const struct kw_sleeper *relay = config.softirqs_sleep ? sleepers_at(index) : NULL;

	return relay ? relay->sender : 0;
}

/* Sets the waker to whatever is running on this CPU, at the highest level of the ledger. */
static __always_inline void cause_add_waker(struct kw_sleep_cause *cause, const struct kw_cpu *cpu)
{
	const struct task_struct *current = bpf_get_current_task_btf();
	const struct kw_ledger *ledger = &cpu->ledger;
	__u64 depth = ledger->irq_depth - 1;
	__u32 index = ledger_slot(ledger), sender;
	const struct kw_task *slot;

	kw_opaque(depth);
	if (depth < KW_IRQ_DEPTH) {
		cause->waker = KW_WAKER_ROW | ledger->irq_frames[depth].row;
		return;
	}
	if (ledger->softirq < 0) {
		bool sent = ledger->softirq_frame.vec == NET_RX_SOFTIRQ &&
			    cpu->net_sender == index && ledger->task == tag_of(current) &&
			    !(current->flags & PF_KTHREAD);

		cause->waker =
			sent ? index
			     : KW_WAKER_ROW | softirq_level_row(cpu, bpf_get_smp_processor_id());
		cause->facts |= sent ? FACT_BY_PACKET : 0;
		return;
	}
	if (kw_unlikely(ledger->task != tag_of(current)))
		index = slot_find(current) ?: KW_WAKER_LOST;
	sender = relayed_sender(index);
	slot = tasks_at(index);
	cause->waker = slot && slot->in_work ? KW_WAKER_ROW | slot->work.row : sender ?: index;
	cause->facts |= sender ? FACT_BY_PACKET : waker_facts(current, cause->call);
}

/*
 * Reading a descriptor takes up to ten helper calls. It is skipped when the peer that ended the
 * thread's last sleep on that descriptor ends this one in the same way. Even if the descriptor has
 * been replaced, such a sleep is of the same kind: a task wakes the reader of a pipe directly, and
 * that of a network socket by a packet.
 */
static __always_inline void cause_add_descriptor(struct kw_sleep_cause *cause,
						 struct kw_sleeper *sleeper,
						 const struct task_struct *task, __u32 fd,
						 const struct kw_cpu *cpu)
{
	const struct kw_ledger *ledger = &cpu->ledger;
	bool by_peer = cause->waker < KW_WAKER_ROW || (!ledger->irq_depth && ledger->softirq < 0 &&
						       ledger->softirq_frame.vec == NET_RX_SOFTIRQ);
	__u64 key = (__u64)cause->waker << 32 | fd;

	if (fd == KW_NO_FD)
		return;
	if (kw_unlikely(!by_peer || sleeper->descriptor.key != key ||
			sleeper->descriptor.other_facts != cause->facts ||
			cause->facts & FACT_UNINTERRUPTIBLE)) {
		sleeper->descriptor.key = key;
		sleeper->descriptor.other_facts = cause->facts;
		sleeper->descriptor.facts = facts_of_descriptor(task, fd);
	}
	cause->facts |= sleeper->descriptor.facts;
}
