/* The layout of the maps and the configuration, shared by the BPF programs and the loader. */
#pragma once

#include "shared/classes.h"
#include "shared/dimensions.h"
#include "shared/tally.h"
#include "shared/task_id.h"

#define KW_COMM_LEN 16
#define KW_NAME_LEN 104
#define KW_QUEUE_LEN 32

#define KW_TARGET_NAMES 16

/* A comm matches if it equals the text in the bits of the mask. */
struct kw_name_pattern {
	__u64 text[2];
	__u64 mask[2];
};

/* Selects the target tasks. A task must pass every test that is set. */
struct kw_targets {
	__u32 loader;		   /* the task descends from a command that this pid ran */
	bool loader_limits_stacks; /* `loader` only limits whose user stacks are read */
	bool by_id; /* the task's pid or tid is in target_ids, or its process has one of `names` */
	bool inherit;	      /* or its process was forked by such a process */
	bool tree;	      /* even before the hooks were attached */
	bool by_user;	      /* the task's effective user is `uid` */
	bool cgroup;	      /* the task's cgroup or an ancestor is in target_cgroups */
	bool cgroup_is_short; /* a path also matches below systemd slices */
	bool new_containers;  /* a new cgroup that may be a container starts out as a target */
	bool none;	      /* no task is a target */
	bool follows_wakers;  /* all tasks are measured; see tasks/followed.h */
	__u32 uid;
	__u32 nr_names;
	struct kw_name_pattern names[KW_TARGET_NAMES];
};

struct kw_processes {
	bool followed; /* forks, execs, renames and exits are reported */
	bool cmdlines; /* with the command lines of the targets */
};

#define KW_TARGET_TID (1U << 31) /* marks a key of target_ids as a tid */
#define KW_PID_LIMIT (1U << 22)

/* See tasks/followed.h. */
#define KW_WAKER_STEPS 3
#define KW_STEP_BITS 2
#define KW_STEPS_PER_WORD (64 / KW_STEP_BITS)

struct kw_sampling {
	__u32 stacks; /* capacity of a generation; 0 if nothing is sampled */
	__u32 words;  /* size of a generation */
	__u32 index_mask;
	__u32 depth;	/* max kernel frames, and max user frames; 1 is the leaf alone */
	__u32 contexts; /* a bit for each class to keep; 0 not to track contexts */
};

struct kw_blame {
	__u64 min_ns;
	__u32 pairs;	   /* capacity of a generation, a power of two; 0 if blame is off */
	__u32 by;	   /* BY() bits that group culprits: process, comm, cgroup; 0 for threads */
	bool quotas;	   /* CPU bandwidth throttling can be read */
	bool finds_queues; /* so can another CPU's cfs_rq, which lockdown prevents */
};

struct kw_sleeps {
	__u32 sums; /* capacity of a generation, a power of two; 0 if sleeps are not summed */
	__u32 stack_states; /* a mask of the states off the CPU whose stacks are counted */
	__u32 stack_event;  /* the index of that event in the profile */
	__u32 walk_price;   /* a nanosecond of walking uses up the budget of this many */
	bool timed;	    /* tasks have a struct kw_sleeper */
	bool has_causes;    /* for the sums, for trace events or for the stacks of wakers */
	bool wakers;
	bool runtime_locks;	/* a wait for one has the holder as its waker */
	bool reads_descriptors; /* lockdown prevents that */
};

struct kw_event_config {
	__u64 min_ns;
	__u64 sleeps_min_ns; /* for the sleeps and the runs of tasks */
	__u32 classes;	     /* a bit for each class to trace */
	__u32 states;	     /* a bit for each state of tasks to trace */
	__u32 max;	     /* capacity of the ring, and of each buffer after it */
	__u32 kernel_depth;
	__u32 user_depth;
	bool self_induced; /* drop the events that our own printing causes */
};

/*
 * The tables of the common path; see KW_TABLE(). The verifier allows each 512 MiB, and the kernel
 * keeps 15 characters of a name.
 */
#define KW_TABLES(X)                                                                               \
	X(cpus)                                                                                    \
	X(runtimes) X(latencies) X(tasks) X(hists) X(blamers) X(victims) X(sleepers) X(sleep_sums)

/* Their numbers of entries, which are 0 for those that are not used. */
struct kw_lengths {
#define X(name) __u32 name;
	KW_TABLES(X)
#undef X
};

/* Fixed before loading, so that the loader can remove what is switched off. */
struct kw_config {
	struct kw_lengths lengths;
	struct kw_targets targets;
	struct kw_processes processes;
	struct kw_sampling sampling;
	struct kw_blame blame;
	struct kw_sleeps sleeps;
	struct kw_event_config events;
	__u64 cgroup_root; /* id of the cgroup at which our paths start, or 0 */
	__u32 cpus;	   /* possible CPUs */
	__u32 fixed_slots; /* an idle and an overflow slot for each CPU */
	__u32 cgroup_mask;
	__u32 slot_mask;
	__u32 hist_mask;
	__u32 rows;
	__u32 row_index_mask;
	__u32 enqueue_mask;
	__u32 rule_cache_mask;
	__u32 pid_ns;	   /* inode of the loader's PID namespace, or 0 for the initial one */
	bool runtime;	   /* the IRQ and softirq levels of the ledger are kept */
	bool work_runtime; /* work items are timed */
	bool softirq_latency;
	bool work_latency;
	bool task_latency;
	bool waits_by_cpu; /* tasks' waits add up per CPU instead of per task */
	bool queues;	   /* queued work items get enqueue records */
	bool queuers;
	bool cgroups;
	bool users;
	bool cpu_filter;
	bool steal;	     /* stolen time is charged to tasks */
	bool unwind;	     /* user stacks are unwound by tables */
	bool runtimes;	     /* user stacks have the frames of Python and the like */
	bool runtime_lines;  /* those frames have lines */
	bool finds_runtimes; /* for those frames, or for their locks */
	__u8 page_shift;
	bool softirqs_sleep;	/* PREEMPT_RT */
	bool hyperv_interrupts; /* those of the timer and the devices, which have no tracepoints */
};

enum kw_flipped_table {
	KW_TABLE_STACKS,
	KW_TABLE_PAIRS,
	KW_TABLE_SLEEPS,
	KW_FLIPPED_TABLES,
};

/*
 * The kinds of program that write to flipped tables. One kind may interrupt another on a CPU, but
 * never its own kind, so a hook that can be preempted does not qualify.
 */
enum kw_writer {
	KW_WRITER_SAMPLE, /* any perf_event program, even in an NMI: the kernel never nests them */
	KW_WRITER_SWITCH, /* sched_switch, which runs with interrupts off */
	KW_WRITER_WAKING, /* sched_waking of a task that is asleep, which runs with interrupts off
			   */
	KW_WRITER_RETURN, /* the end of a switch, in the new task, which runs with preemption off */
	KW_WRITERS,
};

/* What a switch leaves for the hook that runs next, in the task that has arrived. */
struct kw_return {
	__u32 slot;	     /* 0 if there is nothing to do */
	__u32 kernel_frames; /* in the scratch space of KW_WRITER_RETURN */
	__u64 began;
	__u64 weights[STATES];
};

struct kw_cpu {
	struct kw_ledger ledger;
	struct kw_work_frame bh_work; /* an item of a BH workqueue, which runs inside a softirq */
	bool unwatched;		      /* set by the loader for a CPU that was not asked for */
	bool following_move;	      /* keeps the tick out while on_cgroup_joined() runs */
	__u64 raised[KW_SOFTIRQS];    /* time of the first raise, or 0 */
	__u64 stolen;		      /* total steal time charged to this CPU's tasks */
	__u64 lost_ns[KW_LOSSES];     /* time that a loss put in the wrong row, where known */
	__u64 retired;		      /* count of slots handed to the reader to free */
	__u64 guards[KW_WRITERS];     /* see generation.h */
	__u64 dropped;		      /* trace events that found the ring full */
	__u64 dropped_at;

	/* For sleeps. */
	__u64 interrupted; /* IRQ and softirq time, as last charged to a task */
	__u32 net_raiser;  /* these two are explained in sleeps/senders.h */
	__u32 net_sender;
	struct kw_return returning;
	__u64 walks_paid_until; /* see sleeps/weights.h */
} kw_line_aligned;

/*
 * Work rows. A row number indexes the labels, the runtimes and the latencies. Each CPU's fixed rows
 * come first. The rest are a pool: a hook takes a row when it first sees a handler, and the loader
 * returns the rows that fall idle.
 */
#define KW_VECTORS(X)                                                                              \
	X(local_timer)                                                                             \
	X(reschedule)                                                                              \
	X(call_function)                                                                           \
	X(call_function_single)                                                                    \
	X(irq_work)                                                                                \
	X(x86_platform_ipi)                                                                        \
	X(spurious_apic)                                                                           \
	X(error_apic)                                                                              \
	X(thermal_apic)                                                                            \
	X(threshold_apic)                                                                          \
	X(deferred_error_apic)

enum kw_fixed_row {
	KW_ROW_IRQ_OVERFLOW = KW_SOFTIRQS,
	KW_ROW_WORK_OVERFLOW,
	KW_ROW_TASKS,	/* for waits_by_cpu */
	KW_ROW_HRTIMER, /* for hyperv_interrupts */
#define X(name) KW_ROW_##name,
	KW_VECTORS(X)
#undef X
	KW_FIXED_ROWS,
};

enum kw_row_kind {
	KW_KIND_NONE,
	KW_KIND_IRQ,
	KW_KIND_WORK,
	KW_KIND_WORK_FROM_TASK, /* queuer holds a comm */
	KW_KIND_WORK_FROM_ROW,	/* queuer[0] holds the row of a softirq or an IRQ */
};

/* No event has this `text`, so a row that is given it gets no more events. */
#define KW_STALE_TEXT 1

struct kw_row_key {
	__u64 handler; /* the work function, or an IRQ's dev_id (irqactions are reused) */
	__u64 text;    /* address of the IRQ's name, or of the queue's; 0 if unknown */
	__u64 queuer[2];
	union {
		__u32 irq;
		__u32 queue_hash; /* of its name, since a later queue may have its address */
	};
	__u16 cpu;
	__u16 kind;
};

struct kw_label {
	struct kw_row_key key;
	__u64 ready; /* set last */
	char name[KW_NAME_LEN];
	char queue[KW_QUEUE_LEN];
	__u64 unused;
};

/*
 * Task slots. Slot N is the idle task of CPU N, the next `cpus` slots take each CPU's overflow, and
 * the rest are found by pid. A slot lasts until its task exits, execs, or changes cgroup or user.
 */
enum kw_tag {
	KW_TAG_FREE,
	KW_TAG_BUSY, /* being filled or closed */
	KW_TAG_DEAD, /* final; the reader takes the totals and frees it */
};

/* Most short processes wait only a few times, and need no histogram from the pool. */
#define KW_FIRST_WAITS 4

struct kw_task {
	/* What a switch touches is in the first cache line. */
	__u64 tag; /* enum kw_tag, or tag_of() the task */
	__u64 runtime;
	__u64 wait_start; /* see tasks/waits.h */
	struct kw_tally waits;
	__u32 slices;
	__u16 hist; /* 1 + the histogram's index in the pool, or 0 */
	union {
		struct {
			bool in_work;
			__u8 title_reads; /* see tasks/cmdlines.h */
		};
		__u16 leaves_slowly; /* either of those takes a switch off its fast path */
	};

	char comm[KW_COMM_LEN];
	char process[KW_COMM_LEN];
	__u64 cgroup;
	struct task_id id; /* tid and pid are in the loader's PID namespace, and 0 outside it */
	__u32 membership;  /* membership_of() the task, to notice a move */

	__u64 elsewhere; /* runtime on CPUs that are not watched */
	__u64 work_self; /* the part of runtime spent in finished work items */
	struct kw_work_frame work;
	__u32 unbinned; /* waits that found no histogram */
	__u8 first_waits[KW_FIRST_WAITS];

	__u32 uid;
	bool kernel_thread;
} kw_line_aligned;

/* A copy of a slot's identity, which stays valid after the slot is freed. */
struct kw_identity {
	char comm[KW_COMM_LEN];
	char process[KW_COMM_LEN];
	__u64 cgroup;
	struct task_id id;
	__u32 uid;
	bool kernel_thread;
};

static __always_inline void identity_from_slot(struct kw_identity *who, const struct kw_task *slot)
{
	__builtin_memcpy(who->comm, __builtin_assume_aligned(slot->comm, 8), KW_COMM_LEN);
	__builtin_memcpy(who->process, __builtin_assume_aligned(slot->process, 8), KW_COMM_LEN);
	who->cgroup = slot->cgroup;
	who->id = slot->id;
	who->uid = slot->uid;
	who->kernel_thread = slot->kernel_thread;
}

struct kw_task_hist {
	__u32 buckets[KW_BUCKETS];
	__u64 taken; /* cleared last when the reader frees the slot */
} kw_line_aligned;

/* Enqueue records, in a set-associative table keyed by the item's address. See work/enqueue.h. */
#define KW_ENQUEUE_WAYS 8
#define KW_ENQUEUE_BUSY (~0ULL)

struct kw_enqueue {
	__u64 func;
	__u64 queue; /* address of the workqueue's name */
	__u64 queuer[2];
	__u32 queue_hash;
	__u16 kind;
	__u16 level; /* see events/self_induced.h */
};

struct kw_enqueue_set {
	__u64 work[KW_ENQUEUE_WAYS];
	__u64 time[KW_ENQUEUE_WAYS]; /* 0 once the item has started */
	struct {
		struct kw_enqueue record;
		__u64 earlier; /* time of the same item's record that this one replaced */
	} ways[KW_ENQUEUE_WAYS];
} kw_line_aligned;
