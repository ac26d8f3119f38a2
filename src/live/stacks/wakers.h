/* The stacks of wakers, kept until the stacks of the sleeps that they ended have arrived. */
#pragma once

#include "live/stacks/service.h"

struct wakers {
	struct waker_entry *entries;
	struct names names;
};

/* Copies a waker's record from the stack table. */
void wakers_add(struct wakers *wakers, const struct kw_stack *stack, uint64_t now);

/*
 * Returns the depth of the stack with this hash, which may be 0, and sets `*marker` to the name of
 * the frame that goes before it. The caller frees that.
 */
size_t wakers_frames(struct wakers *wakers, struct stack_reader *reader, uint64_t hash,
		     struct cached_frame *frames[MAX_STACK_FRAMES], char **marker);

/* Frees the stacks that have not been added again for a while; with UINT64_MAX, all of them. */
void wakers_expire(struct wakers *wakers, uint64_t now);
