/* Adds the records of the kernel's stack table to a profile. */
#pragma once

#include "data/profile/profile.h"
#include "live/stacks/wakers.h"

struct profile_builder {
	struct stack_reader reader; /* a cached frame's index is 1 + its index in `profile` */
	struct profile *profile;
	struct wakers wakers;
};

/* Call it between stack_reader_begin() and stack_reader_end(). */
void profile_builder_add(struct profile_builder *builder, const struct kw_stack *counted);

/* The same for time off the CPU that has no waker yet, and perhaps no frames. */
void profile_builder_add_parked(struct profile_builder *builder, const struct kw_stack *counted);
