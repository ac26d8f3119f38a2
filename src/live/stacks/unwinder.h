/*
 * A thread that gives the kernel an unwind table for each file that a stack walk reaches, and tells
 * it which files hold a runtime.
 */
#pragma once

#include "live/loader/probes.h"

struct unwinder;

/* Whether a kernel can read user memory in an interrupt, by uname()'s release and version. */
bool unwinder_suits_kernel(const char *release, const char *version);

/* Whether BPF can find mappings and read user memory here. */
bool unwinder_is_possible(void);

/* Whether to walk by tables. Logs a note if the kernel does not allow that. */
bool unwinder_is_wanted(const struct query *query, const struct live_settings *settings);

/* Builds the tables of the command and of the filter's tasks first. Returns NULL on failure. */
struct unwinder *unwinder_open(const struct probes *probes, const struct query *query);
void unwinder_take_losses(struct unwinder *unwinder, struct snapshot *window);
void unwinder_close(struct unwinder *unwinder);
