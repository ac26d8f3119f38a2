/* Which programs a configuration needs, and their links to the kernel's tracepoints. */
#pragma once

#include "shared/tables.h"

#define MAX_HOOKS 64

struct btf;
struct kwork;

struct hooks {
	bool chosen[MAX_HOOKS];
	struct bpf_link *links[MAX_HOOKS];
};

/* These two log the cause and return a negative errno on failure. The first is before loading. */
int hooks_choose(struct hooks *hooks, struct kwork *skel, const struct kw_config *config,
		 const struct btf *kernel);
int hooks_attach(struct hooks *hooks, const struct kwork *skel);

void hooks_detach(struct hooks *hooks);

/* Events that the kernel dropped because their program was already running. */
__u64 hooks_misses(const struct kwork *skel);
