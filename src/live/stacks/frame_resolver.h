/*
 * Turns sampled addresses into the frames of a profile, each distinct one once. A user frame is
 * left as a file and an offset, for naming.h to finish.
 */
#pragma once

#include "data/profile/profile.h"
#include "live/loader/probes.h"
#include "symbols/spaces.h"

/* Room for both parts of a stack, and a marker after each. */
#define PLACES_MAX_FRAMES (2 * KW_STACK_DEPTH + 2)

struct place;

struct frame_resolver {
	const struct probes *probes;
	struct spaces *spaces; /* as of the stack's first sample */
	struct profile *profile;
	struct place *known;
};

/* Fills in the indexes of a stack's frames, and returns how many there are. */
uint32_t frame_resolver_resolve(struct frame_resolver *places, const struct kw_stack *stack,
				uint32_t frames[PLACES_MAX_FRAMES]);

/* Before going on with another profile. */
void frame_resolver_reset(struct frame_resolver *places);
