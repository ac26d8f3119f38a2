/* The layout of blame's maps, shared by the BPF programs and the loader. */
#pragma once

#include "shared/tables.h"
#include "shared/timeline.h"

/* An owner is whatever held a CPU, or another cause of delay: one word, with the kind on top. */
#define KW_OWNER_KIND_SHIFT 62
#define KW_OWNER_ID_MASK ((1ULL << KW_OWNER_KIND_SHIFT) - 1)

enum kw_owner_kind {
	KW_OWNER_SPECIAL,
	KW_OWNER_ROW,	/* a work row */
	KW_OWNER_QUOTA, /* a cgroup's CPU quota */
	KW_OWNER_TASK,	/* a hash of the keys that group tasks */
};

enum kw_special_owner {
	KW_OWNER_UNKNOWN,
	KW_OWNER_IDLE,
	KW_OWNER_NO_SLOT,
	KW_OWNER_ALL, /* the pair with the total of a victim's waits */
};

static __always_inline __u64 owner_of(enum kw_owner_kind kind, __u64 rest)
{
	return (__u64)kind << KW_OWNER_KIND_SHIFT | (rest & KW_OWNER_ID_MASK);
}

static __always_inline __u64 task_owner(const struct kw_task *slot, __u32 by)
{
	__u64 hash = hash_step((__u64)slot->uid << 32 | by, slot->cgroup), comm[2];

	__builtin_memcpy(comm, __builtin_assume_aligned(slot->comm, 8), sizeof(comm));
	if (!by)
		hash = hash_step(hash_step(hash, slot->id.start_ns),
				 (__u64)(__u32)slot->id.tid << 32 | slot->id.exec_id);
	if (by & BY(PROCESS))
		hash = hash_step(hash_step(hash, slot->id.process_start_ns), (__u32)slot->id.pid);
	if (by & BY(COMM))
		hash = hash_step(hash_step(hash, comm[0]), comm[1]);
	return owner_of(KW_OWNER_TASK, hash);
}

/* Whether owners are individual threads or processes, which a crowded wait merges by name. */
static __always_inline bool owners_have_ids(__u32 by)
{
	return !by || by & BY(PROCESS);
}

static __always_inline __u64 name_owner(const struct kw_task *slot, __u32 by)
{
	__u64 name[2];

	__builtin_memcpy(
		name,
		__builtin_assume_aligned(by && !(by & BY(COMM)) ? slot->process : slot->comm, 8),
		sizeof(name));
	return owner_of(
		KW_OWNER_TASK,
		hash_step(hash_step(hash_step(~(__u64)slot->uid, slot->cgroup), name[0]), name[1]));
}

/* Maps an owner to its name_owner(), by the owner's low bits. An evicted owner is not merged. */
struct kw_alias {
	__u64 owner;
	__u64 name;
};

#define KW_ALIASES_PER_SLOT 4

/* A wait keeps only its last segments. The time before those is charged to KW_OWNER_UNKNOWN. */
#define KW_SEGMENTS 4

struct kw_wait_segment {
	struct kw_segment span;
	__u64 quota;	    /* the owner to blame for throttled_ns */
	__u64 throttled_ns; /* the rest of the gap is unknown */
	__u32 cpu;
};

/* Blame's state for a task. Indexed like the task slots. */
struct kw_victim {
	/* What a switch touches is in the first cache line. */
	__u64 owner;
	__u64 since; /* start of the wait, or 0 */
	__u64 waits_before;
	__u64 queue;	 /* address of the task's cfs_rq when `throttled` was read, or 0 */
	__s64 throttled; /* stopwatch of that cfs_rq's throttled time */
	__u64 segment_start;
	__u32 mark;
	__u32 cpu;
	__u32 moves;
	bool began_throttled;
	bool wanted;

	__u64 thread;		      /* the task's owner word without grouping */
	char first_comm[KW_COMM_LEN]; /* before any rename */
	struct kw_wait_segment segments[KW_SEGMENTS];
} kw_line_aligned;

/* A wait that has not ended at a window's edge. */
struct kw_open_wait {
	__u64 since;
	__u32 slot;
	__u32 cpu;

	/* Only for blame. */
	struct kw_wait_segment segment; /* the current one; empty if unknown */
	__u64 owner;			/* the current owner of that CPU */
	__u64 throttled_by;		/* the quota that throttles the task now, or 0 */
};

/* One victim's delay by one owner. A victim's pairs have one writer at a time. */
struct kw_pair {
	__u64 key; /* a hash of victim and owner, or 0 */
	__u64 victim;
	__u64 owner;
	__u64 delay;
	__u64 max;	   /* in one wait */
	__u64 worst_start; /* start of the victim's worst wait in which this owner had a share */
	__u64 worst_part;
	__u32 waits;
	__u32 cpu; /* for KW_OWNER_ALL, where the worst wait ended */
};

/* Waits of victims for which the table had no room at all. */
struct kw_unpaired {
	__u64 waits;
	__u64 delay;
};

#define KW_SHARES 256
#define KW_SHARE_CELLS 1024

struct kw_share {
	__u64 owner;
	__u64 ns;
	__u64 cell;
};

/* Blame's state for a CPU. */
struct kw_blamer {
	struct kw_timeline line;
	struct kw_unpaired unpaired;
	__u64 names_given; /* counts the slots that were opened or renamed on this CPU */

	__u64 paid_until; /* rate limit: when the steps so far will have been paid for */

	/* The wait that is being split. */
	__u64 small_ns; /* in a crowded wait, shares below this are merged by name */
	struct kw_walk walk;
	__u64 left; /* time not yet attributed */
	__u64 victim;
	__u64 worst_start; /* the wait's start if it is the victim's worst, or 0 */
	__u32 walked_cpu;
	__u32 generation;
	bool crowded;
	__u64 nr_shares;
	struct kw_share shares[KW_SHARES];
	__u16 share_cells[KW_SHARE_CELLS];
} kw_line_aligned;
