/* Gathers the stacks that the kernel counts into one profile after another. */
#pragma once

#include "live/loader/probes.h"

struct sampler;

/* Starts sampling. Logs the cause and returns NULL on failure. */
struct sampler *sampler_open(const struct probes *probes, const struct query *query);

/* Readable when a drain is due early. */
int sampler_fd(const struct sampler *sampler);

/*
 * Call it often: it makes room in the kernel, and gets hold of files while they are to be had. The
 * profile so far is folded to `max_bytes`.
 */
void sampler_drain(struct sampler *sampler, size_t max_bytes);

/* See sideband_evict(). */
void sampler_evict(struct sampler *sampler, uint64_t named_ns);

/* Gives the window its profile and its losses. The frames point into the sampler. */
void sampler_cut(struct sampler *sampler, struct snapshot *window);

void sampler_stop(struct sampler *sampler);
void sampler_close(struct sampler *sampler);
