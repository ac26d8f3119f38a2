/*
 * The layout of the table of cgroups' names, which the BPF programs share with the loader. It is
 * kept by id, so that a cgroup still has a name after it is removed.
 *
 * A sample may add to it from an NMI, so it has no lock. An entry is claimed by a swap of its id,
 * and only the loader frees one. Neither side can miss the other when they meet at an entry:
 *
 *	program				loader
 *	swaps in the present epoch	swaps KW_CGROUP_FREEING into the id
 *	reads the id again		reads the epoch again, and puts the id back if that is new
 */
#pragma once

#include "shared/tables.h"

#define KW_CGROUP_NAME_LEN 256
#define KW_CGROUP_DEPTH 32
#define KW_CGROUP_PROBES 32
#define KW_CGROUP_FREEING (~0ULL)

/* With zeros after its end, since it is hashed. */
union kw_cgroup_name {
	char text[KW_CGROUP_NAME_LEN];
	__u64 words[KW_CGROUP_NAME_LEN / sizeof(__u64)];
};

struct kw_cgroup {
	__u64 id;     /* 0 while it is free */
	__u64 parent; /* 0 for the root */
	__u32 epoch;  /* in which it was last needed */
	__u32 ready;  /* set last */
	char name[KW_CGROUP_NAME_LEN];
};

/* A path is hashed from its last name to its first, starting with 0. */
static __always_inline __u64 cgroup_path_hash(__u64 hash, const union kw_cgroup_name *name)
{
	for (unsigned int i = 0; i < sizeof(name->words) / sizeof(*name->words); i++)
		hash = hash_step(hash, name->words[i]);
	return hash;
}
