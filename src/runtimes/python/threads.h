/* The state of a walk through Python's frames, and how it finds the thread's own. */
#pragma once

#include "runtimes/python/layout.h"
#include "shared/runtime_walk.h"

#define PYTHON_MAX_THREADS 4096

enum python_phase {
	PYTHON_BEGIN,
	PYTHON_SEARCH,	/* for the thread's state */
	PYTHON_MEASURE, /* finds the next anchor, and the frames that it has */
	PYTHON_WAIT,	/* for the native walk to pass the anchor */
	PYTHON_READ,	/* a frame and its code object */
	PYTHON_HASH,	/* that code object's parts */
	PYTHON_DONE,
};

struct python_state {
	__u64 phase;
	__u64 interpreter; /* the next to search */
	__u64 thread;	   /* the same */
	__u64 cframe;
	__u64 frame; /* the next to read */
	__u64 stop;  /* the first frame of the next anchor */
	__u64 anchor;
	__u64 code_type; /* once it has been checked */
	__u64 file;	 /* the block of the last that was hashed */
	__u64 hashes[KW_BLOCKS];
	__u64 hash_at; /* the rest of a long part */
	__u32 hash_left;
	__u32 part;
	__u32 searched;
	bool is_leaf;
	bool broken;
};

/* Returns false if that state of a thread has no frames. */
static __always_inline bool python_enter_thread(struct python_state *state,
						const struct kw_target *target,
						const struct python_layout *layout, __u64 thread)
{
	state->cframe =
		layout->thread_cframe ? target_word(target, thread + layout->thread_cframe) : 0;
	state->frame = state->stop =
		target_word(target, layout->thread_frame ? thread + layout->thread_frame
							 : state->cframe + layout->cframe_frame);
	if (state->frame)
		state->phase = PYTHON_MEASURE;
	return state->frame;
}

/* Any thread pointer that has the id gives this key, or that of the next page. */
static __always_inline __u64 python_thread_key(const struct kw_runtime_walk *walk, __u64 address)
{
	return hash_step(walk->process, address / KW_MIN_PAGE);
}

/* With subinterpreters a thread can have a state in each, so only a search finds them all. */
static __always_inline void python_begin(struct kw_runtime_walk *walk,
					 const struct kw_target *target,
					 const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	__u64 first = target_word(target, walk->bias + layout->interpreters);
	__u64 thread = cache_get(python_thread_key(walk, walk->thread_pointer));

	*state = (struct python_state){ PYTHON_SEARCH, .is_leaf = true };
	if (!thread || target_word(target, first + layout->interpreter_next) ||
	    !thread_has_id(walk->thread_pointer, target_word(target, thread + layout->thread_id)) ||
	    !python_enter_thread(state, target, layout, thread))
		state->interpreter = first;
}

/*
 * The newest interpreter is first in the list, and is the one that the thread entered last. The
 * other threads on the way are cached too, or walking all of them would take quadratic time.
 */
static __always_inline void python_search(struct kw_runtime_walk *walk,
					  const struct kw_target *target,
					  const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	__u64 thread = state->thread, interpreter = state->interpreter, id;

	if ((!thread && !interpreter) || ++state->searched > PYTHON_MAX_THREADS) {
		state->phase = PYTHON_DONE;
		return;
	}
	if (!thread) {
		state->thread = target_word(target, interpreter + layout->interpreter_threads);
		state->interpreter = target_word(target, interpreter + layout->interpreter_next);
		return;
	}
	id = target_word(target, thread + layout->thread_id);
	cache_put(python_thread_key(walk, id), thread);
	if (target_is_arm64(target))
		cache_put(python_thread_key(walk, id + KW_MIN_PAGE), thread);
	if (thread_has_id(walk->thread_pointer, id) &&
	    python_enter_thread(state, target, layout, thread))
		state->thread = 0;
	else
		state->thread = target_word(target, thread + PYTHON_THREAD_NEXT);
}
