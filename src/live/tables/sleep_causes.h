/* Turns the cause that the kernel found for a sleep into the keys of a row. */
#pragma once

#include "live/loader/probes.h"

/*
 * `comm` is the sleeper's. `waker` is used only if that is a task, and may be NULL if its slot has
 * not been freed yet. The strings are copied to `pool`.
 */
struct sleep sleep_from_cause(const struct probes *probes, struct kw_sleep_cause cause,
			      const char *comm, const struct kw_identity *waker,
			      struct names *pool);

/* The class and the name of a waker, which for a task is `comm`. The name is copied to `pool`. */
struct sleep sleep_name_waker(const struct probes *probes, __u32 waker, const char *comm,
			      struct names *pool);
