/* What frames say by their names and files: whose code they are, and what they wait for. */
#pragma once

#include "data/profile/profile.h"

/* In order of how well a frame serves as the place of a finding. */
enum ownership {
	OWNER_NONE, /* the kernel, or a marker */
	OWNER_SYSTEM,
	OWNER_UNNAMED, /* code with no symbol, in a file that is not the system's */
	OWNER_LANGUAGE,
	OWNER_LIBRARY,
	OWNER_USER,
};

enum hint {
	HINT_LOCK = 1 << 0,
	HINT_MUTEX_UNLOCK = 1 << 1,
	HINT_JOIN = 1 << 2,
	HINT_SLEEP = 1 << 3,
	HINT_TRANSFER = 1 << 4, /* of data, in either role */
	HINT_ANSWER = 1 << 5,
	HINT_WORK = 1 << 6,
	HINT_TIMED_CONDITION = 1 << 7,
	HINT_PYTHON = 1 << 8,
	HINT_RECLAIM = 1 << 9,
	HINT_OWN_SOFTIRQ = 1 << 10, /* the softirq runs because the task has just raised it */
	HINT_ACQUIRE = 1 << 11,
	HINT_SELECT = 1 << 12,
	HINT_FAULT = 1 << 13,
};

struct frame_traits {
	bool is_known;
	uint8_t owner;
	uint16_t hints;
};

/* Works out each frame's traits when they are first asked for. */
struct frames {
	const struct profile *profile;
	struct frame_traits *traits;
	struct traits_cache *cache; /* or NULL */
};

/* Keeps traits from one profile to the next, by a hash of the frame. A zeroed one is empty. */
struct traits_cache {
	struct cached_traits {
		uint64_t hash;
		struct frame_traits traits;
	} at[1 << 15];
};

/* Some consecutive frames of a stack, leaf first. */
struct path {
	const uint32_t *at;
	size_t depth;
};

struct frame_traits frames_traits(const struct frames *frames, uint32_t index);

/* The frames of the task itself, and those of its waker. The stack may be NULL. */
struct path path_of_task(const struct frames *frames, const struct stack *stack);
struct path path_of_waker(const struct frames *frames, const struct stack *stack);

/* The path from its place outwards. The place is the innermost frame with the best owner. */
struct path path_from_place(const struct frames *frames, struct path path);

/* That of the first frame. */
enum ownership path_owner(const struct frames *frames, struct path path);

unsigned int path_hints(const struct frames *frames, struct path path);

/* Orders frames by their function. All code without symbols in one file is one function. */
int frame_compare_functions(const struct frame *a, const struct frame *b);
