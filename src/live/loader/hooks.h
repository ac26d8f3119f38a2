/* Chooses the programs that a configuration needs, and attaches them to tracepoints. */
#pragma once

#include "shared/tables.h"

#include <stddef.h>

#define MAX_HOOKS 64

struct btf;
struct kwork;

struct hook {
	const char *tracepoint; /* NULL for the one kprobe */
	struct bpf_program *program;
	struct bpf_link *link;
	bool wanted;
	bool is_early; /* it tracks the targets, which the others ask about */
	bool optional; /* depends on the architecture and the kernel's configuration */
};

struct hooks {
	struct hook chosen[MAX_HOOKS];
	size_t count;
};

/*
 * Call the first before loading, and the second for the early hooks and then for the rest. On
 * failure, both log the cause and return a negative errno.
 */
int hooks_choose(struct hooks *hooks, struct kwork *skel, const struct kw_config *config,
		 const struct btf *kernel);
int hooks_attach(struct hooks *hooks, bool early);

void hooks_detach(struct hooks *hooks);

/* Counts the events that the kernel dropped because their program was already running. */
__u64 hooks_misses(const struct kwork *skel);
