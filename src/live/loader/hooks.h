/* Which programs a configuration needs, and their links to the kernel's tracepoints. */
#pragma once

#include "shared/tables.h"

#include <stddef.h>

#define MAX_HOOKS 64

struct btf;
struct kwork;

struct hook {
	const char *tracepoint;
	struct bpf_program *program;
	struct bpf_link *link;
	bool wanted;
	bool optional; /* depends on the architecture and the kernel's configuration */
};

struct hooks {
	struct hook chosen[MAX_HOOKS];
	size_t count;
};

/* These two log the cause and return a negative errno on failure. The first is before loading. */
int hooks_choose(struct hooks *hooks, struct kwork *skel, const struct kw_config *config,
		 const struct btf *kernel);
int hooks_attach(struct hooks *hooks);

void hooks_detach(struct hooks *hooks);

/* Events that the kernel dropped because their program was already running. */
__u64 hooks_misses(const struct kwork *skel);
