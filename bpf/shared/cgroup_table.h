/*
 * The layout of the table of cgroup names, shared by the BPF programs and the loader. It is keyed
 * by id, so that a cgroup still has a name after it is removed.
 *
 * A sample may add an entry from an NMI, so there is no lock. A program claims an entry with a
 * cmpxchg of its id, and only the loader frees one. When they race, one always sees the other:
 *
 *	program				loader
 *	swaps in the current epoch	swaps KW_CGROUP_FREEING into the id
 *	rereads the id			rereads the epoch, and restores the id if that changed
 */
#pragma once

#include "shared/tables.h"

#define KW_CGROUP_NAME_LEN 256
#define KW_CGROUP_DEPTH 32
#define KW_CGROUP_PROBES 32
#define KW_CGROUP_FREEING (~0ULL)

/* Padded with zeros, since it is hashed. */
union kw_cgroup_name {
	char text[KW_CGROUP_NAME_LEN];
	__u64 words[KW_CGROUP_NAME_LEN / sizeof(__u64)];
};

struct kw_cgroup {
	__u64 id;     /* 0 if the entry is free */
	__u64 parent; /* 0 for the root */
	__u32 epoch;  /* the loader's sweep in which it was last used */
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
