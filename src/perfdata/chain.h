/* Turns the addresses of a sample into places in objects, and those into frames. */
#pragma once

#include "data/profile/profile.h"
#include "perfdata/attrs.h"
#include "perfdata/sideband.h"

#define CHAIN_MAX_PLACES 2048

/* All that it takes to place a sample's addresses, on any thread. */
struct chain {
	const struct layout *kernel;
	const struct layout *user;
	const uint8_t *addresses; /* leaf first, with perf's marks of context */
	uint64_t ip;
	uint16_t count;
	uint16_t mode;
	uint16_t limit;	 /* at which the kernel stopped; 0 for the leaf alone */
	bool lacks_user; /* its user stack is in a dump */
};

struct place {
	struct object *object; /* NULL for the kernel itself */
	uint64_t offset;
};

/* It points into the sample and the sideband. */
struct chain chain_of(struct sideband *sideband, const struct thread *thread,
		      const struct sample *sample, bool with_callers);

/* Returns how many, which is at least 1. */
size_t chain_places(const struct chain *chain, struct place places[CHAIN_MAX_PLACES]);

/* A marker, or a frame that is yet to be named. Any thread may call it. */
struct frame place_frame(struct place place);

/* Names such a frame if it is the kernel's, and otherwise looks for its file. */
struct frame frame_prepare(struct sideband *sideband, const struct frame *frame,
			   uint64_t lost[LOSSES]);
