/*
 * Names the sites of language runtimes, within milliseconds of the first walk that meets each. A
 * thread takes the kernel's requests, and leaves them to a job for each process, since reading a
 * process's memory may hang. Only the collector thread calls these functions.
 */
#pragma once

#include "live/loader/probes.h"
#include "live/stacks/sites.h"

struct namer;

/* Logs the cause and returns NULL on failure. */
struct namer *namer_open(const struct probes *probes);

/*
 * Returns a site that is named, or else NULL. It waits for one that is pending, up to the deadline.
 * The site lasts until namer_trim().
 */
const struct site *namer_find(struct namer *namer, uint64_t id, uint64_t deadline_ns);

/* Keeps the sites within their memory. */
void namer_trim(struct namer *namer);

/* It changes when sites may be forgotten unless they are walked again. */
uint64_t namer_generation(const struct namer *namer);
void namer_close(struct namer *namer);
