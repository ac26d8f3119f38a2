/* The programs that count the stacks of tracepoints. They run on every CPU, even a new one. */
#pragma once

#include "live/loader/probes.h"

struct hits {
	struct bpf_link *links[MAX_PERF_EVENTS];
};

/* Call after hooks_choose(), before loading. It changes nothing if no tracepoint is sampled. */
void hits_choose(const struct probes *probes);

/* On failure, logs the cause and returns a negative errno; detach even so. */
int hits_attach(struct hits *hits, const struct probes *probes);

void hits_detach(struct hits *hits);
