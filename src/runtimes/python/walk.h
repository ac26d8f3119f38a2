/*
 * Walks a thread's Python frames beside its native ones. One call of the interpreter's loop runs
 * one or more Python frames, which come out right after the native frame of that call:
 *
 *	native stack		Python frames		result
 *	read						read
 *	loop  <-- anchor --	load, parse		loop, load, parse
 *	qsort						qsort
 *	loop  <-- anchor --	main			loop, main
 */
#pragma once

#include "runtimes/python/code.h"

/* A frame with this owner or a higher one has no code. */
#define PYTHON_OWNED_BY_LOOP 3
#define PYTHON_NO_ANCHOR (~0ULL)

/* The buffer holds the frame, as for the next function. */
static __always_inline bool python_frame_has_code(const struct kw_runtime_walk *walk,
						  const struct python_layout *layout)
{
	return !layout->frame_owner ||
	       (__u8)buffer_u16(walk, layout->frame_owner) < PYTHON_OWNED_BY_LOOP;
}

/*
 * Before 3.11, whether no call of the loop runs the frame. throw() puts the generators that are
 * waiting for the thrown one among its callers. Such a frame has saved the top of its stack.
 */
static __always_inline bool python_frame_is_suspended(const struct kw_runtime_walk *walk,
						      const struct python_layout *layout)
{
	__u64 top = buffer_word(walk, layout->frame_stack_top);

	return layout->frame_stack_top && (layout->minor == 9 ? top != 0 : (__s32)top >= 0);
}

/* Starts with `stop` equal to `frame`. Only the search for an entry frame takes several steps. */
static __always_inline void python_measure(struct kw_runtime_walk *walk,
					   const struct kw_target *target,
					   const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	__u64 measured = state->stop;

	state->phase = PYTHON_WAIT;
	state->anchor = state->cframe ?: PYTHON_NO_ANCHOR;
	if (layout->anchor == PYTHON_BY_CFRAMES) {
		state->cframe = target_word(target, state->cframe + layout->cframe_previous);
		state->stop = state->cframe
				      ? target_word(target, state->cframe + layout->cframe_frame)
				      : 0;
		return;
	}
	buffer_fill(walk, target, measured, layout->frame_size);
	state->stop = buffer_word(walk, layout->frame_previous);
	if (layout->anchor == PYTHON_BY_ENTRY) {
		state->anchor = measured;
		if (state->stop && python_frame_has_code(walk, layout))
			state->phase = PYTHON_MEASURE;
	} else if (!state->is_leaf && python_frame_is_suspended(walk, layout)) {
		state->anchor = 0;
	} else if (state->cframe) {
		state->cframe = target_word(target, state->cframe + layout->cframe_previous);
	}
	state->is_leaf = false;
}

static __always_inline void python_next_frame(struct python_state *state)
{
	if (!state->frame)
		state->phase = PYTHON_SEARCH;
	else
		state->phase = state->frame == state->stop ? PYTHON_MEASURE : PYTHON_READ;
}

static __always_inline void python_read(struct kw_runtime_walk *walk,
					const struct kw_target *target,
					const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	bool is_valid = buffer_fill(walk, target, state->frame, layout->frame_size);

	state->frame = buffer_word(walk, layout->frame_previous);
	if (is_valid && python_frame_has_code(walk, layout)) {
		state->phase = PYTHON_HASH;
		if (python_site_begin(walk, target, layout))
			return;
		is_valid = false;
	}
	if (!is_valid) {
		state->broken = true;
		state->frame = state->stop;
	}
	python_next_frame(state);
}

static __always_inline bool python_is_in_loop(const struct python_layout *layout, __u64 address)
{
	return address - layout->loop[0].start < layout->loop[0].size ||
	       address - layout->loop[1].start < layout->loop[1].size;
}

/* In the phases that wait for the native walk. */
static __always_inline void python_idle(struct kw_runtime_walk *walk, struct kw_frame *frame,
					const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;

	if (state->phase == PYTHON_DONE) {
		walk->idle_until = PYTHON_NO_ANCHOR;
		if (state->broken && frame->end == KW_END_WHOLE)
			frame->end = KW_END_BAD_STACK;
	} else if (layout->anchor != PYTHON_BY_ADDRESS) {
		walk->idle_until = state->anchor;
	} else if (python_is_in_loop(layout, frame_rule_address(frame) - walk->bias)) {
		state->anchor = 0;
	}
}

/*
 * Each phase may lead straight into the next, since a step costs as much as a read. If the native
 * walk ends early, the Python frames that are left still follow.
 */
static __always_inline enum kw_step python_step(struct kw_runtime_walk *walk,
						struct kw_frame *frame,
						const struct kw_target *target,
						const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;

	walk->idle_until = 0;
	if (state->phase == PYTHON_BEGIN)
		python_begin(walk, target, layout);
	else if (state->phase == PYTHON_SEARCH)
		python_search(walk, target, layout);
	kw_barrier();
	if (state->phase == PYTHON_MEASURE)
		python_measure(walk, target, layout);
	kw_barrier();
	if (state->phase == PYTHON_WAIT && (state->anchor < frame->sp || frame->end))
		state->phase = PYTHON_READ;
	if (state->phase == PYTHON_WAIT || state->phase == PYTHON_DONE) {
		python_idle(walk, frame, layout);
		return KW_STEP_NATIVE;
	}
	if (state->phase == PYTHON_READ)
		python_read(walk, target, layout);
	kw_barrier();
	if (state->phase != PYTHON_HASH || !python_site_hash(walk, target, layout))
		return KW_STEP_AGAIN;
	python_next_frame(state);
	return KW_STEP_SITE;
}

static __always_inline __u64 python_home(const struct kw_frame *frame,
					 const struct kw_target *target)
{
	return 0;
}

static __always_inline __u64 python_lock_holder(const struct kw_target *target,
						const struct python_layout *layout, __u64 futex)
{
	/* Since glibc 2.41 a condition's futexes are a word nearer its start. */
	for (__u64 offset = PYTHON_GIL_FUTEX; offset >= PYTHON_GIL_FUTEX - KW_WORD;
	     offset -= KW_WORD) {
		if ((__u32)target_word(target, futex - offset + PYTHON_GIL_LOCKED) == 1)
			return target_word(target,
					   target_word(target, futex - offset + PYTHON_GIL_HOLDER) +
						   layout->thread_id);
	}
	return 0;
}
