/* A thread that gives the kernel an unwind table for each file that a walk comes to. */
#pragma once

#include "live/loader/probes.h"

struct unwinder;

/* Whether a kernel can read user memory in an interrupt, by the two texts of uname(). */
bool unwinder_suits_kernel(const char *release, const char *version);

/* Whether to walk by tables. If that was wanted and cannot be, it says why. */
bool unwinder_is_wanted(const struct query *query, const struct live_settings *settings);

/* The tables of a command, and of the tasks that the filter names, are ready when it returns. */
struct unwinder *unwinder_open(const struct probes *probes, const struct query *query);
void unwinder_take_losses(struct unwinder *unwinder, struct snapshot *window);
void unwinder_close(struct unwinder *unwinder);
