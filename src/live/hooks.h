/* Which BPF programs a configuration needs, and in which order they are attached. */
#pragma once

#include "tables.h"

struct btf;
struct kwork;

/*
 * Turns off the programs that are not needed. Logs the cause and returns a negative errno if the
 * kernel lacks a tracepoint that is.
 */
int hooks_choose(struct kwork *skel, const struct kw_config *config, const struct btf *kernel);

/* Logs the cause and returns a negative errno on failure. */
int hooks_attach(struct kwork *skel);

/* Events that the kernel dropped because their program was already running. */
__u64 hooks_misses(const struct kwork *skel);
