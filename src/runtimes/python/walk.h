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

#include "runtimes/python/layout.h"
#include "shared/runtime_walk.h"

#define PYTHON_MAX_THREADS 2048

/* A frame with this owner or a higher one has no code. */
#define PYTHON_OWNED_BY_LOOP 3
#define PYTHON_TAG_BITS 7ULL
#define PYTHON_CODE_BYTES 144
#define PYTHON_HASHED_BYTES (KW_MAX_HASHED_WORDS * KW_WORD)
#define PYTHON_NO_ANCHOR (~0ULL)

enum python_phase {
	PYTHON_BEGIN,
	PYTHON_SEARCH,	/* for the thread's state */
	PYTHON_MEASURE, /* finds the next anchor, and the frames that it has */
	PYTHON_WAIT,	/* for the native walk to pass the anchor */
	PYTHON_EMIT,
	PYTHON_DONE,
};

struct python_state {
	__u64 phase;
	__u64 interpreter;
	__u64 thread;
	__u64 searched;
	__u64 cframe;
	__u64 frame; /* the next to emit */
	__u64 stop;  /* the first frame of the next anchor */
	__u64 anchor;
	__u64 code_type; /* once it has been checked */
	__u64 file;	 /* the block of the last that was hashed */
	__u64 file_hash;
	__u64 broken;
};

/* A thread has a state in each interpreter that it has entered, and only one of them has frames. */
static __always_inline bool python_enter_thread(struct kw_runtime_walk *walk,
						const struct kw_target *target,
						const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	__u64 thread = state->thread;

	if (!thread ||
	    !thread_has_id(walk->thread_pointer, target_word(target, thread + layout->thread_id)))
		return false;
	state->cframe =
		layout->thread_cframe ? target_word(target, thread + layout->thread_cframe) : 0;
	state->frame = state->stop =
		target_word(target, layout->thread_frame ? thread + layout->thread_frame
							 : state->cframe + layout->cframe_frame);
	if (!state->frame)
		return false;
	state->phase = PYTHON_MEASURE;
	return true;
}

static __always_inline void python_find_thread(struct kw_runtime_walk *walk,
					       const struct kw_target *target,
					       const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	__u64 key = hash_step(walk->process, walk->thread_pointer);
	bool is_cached = state->phase == PYTHON_BEGIN;

	if (is_cached)
		*state = (struct python_state){ PYTHON_SEARCH, .thread = cache_get(key) };
	if (python_enter_thread(walk, target, layout)) {
		if (!is_cached)
			cache_put(key, state->thread);
	} else if (state->thread && !is_cached) {
		state->thread = target_word(target, state->thread + PYTHON_THREAD_NEXT);
	} else {
		state->interpreter = target_word(
			target, is_cached ? walk->bias + layout->interpreters
					  : state->interpreter + layout->interpreter_next);
		state->thread = state->interpreter
					? target_word(target, state->interpreter +
								      layout->interpreter_threads)
					: 0;
	}
	if (state->phase == PYTHON_SEARCH &&
	    (!state->interpreter || ++state->searched > PYTHON_MAX_THREADS))
		state->phase = PYTHON_DONE;
}

static __always_inline bool python_frame_has_code(const struct kw_runtime_walk *walk,
						  const struct python_layout *layout)
{
	return !layout->frame_owner ||
	       (__u8)buffer_u16(walk, layout->frame_owner) < PYTHON_OWNED_BY_LOOP;
}

/* Starts with `stop` equal to `frame`. Only the search for an entry frame takes several steps. */
static __always_inline void python_measure(struct kw_runtime_walk *walk,
					   const struct kw_target *target,
					   const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;

	state->anchor = layout->anchor == PYTHON_BY_ENTRY ? state->stop
							  : state->cframe ?: PYTHON_NO_ANCHOR;
	if (state->cframe)
		state->cframe = target_word(target, state->cframe + layout->cframe_previous);
	if (layout->anchor == PYTHON_BY_CFRAMES) {
		state->stop = state->cframe
				      ? target_word(target, state->cframe + layout->cframe_frame)
				      : 0;
	} else {
		buffer_fill(walk, target, state->stop, layout->frame_size);
		state->stop = buffer_word(walk, layout->frame_previous);
	}
	if (layout->anchor != PYTHON_BY_ENTRY || !state->stop ||
	    !python_frame_has_code(walk, layout))
		state->phase = PYTHON_WAIT;
}

/* Reads as much of a short object as its page has, since the next page may not be there. */
static __always_inline __u64 python_read_start(struct kw_runtime_walk *walk,
					       const struct kw_target *target, __u64 address)
{
	__u64 size = kw_max(kw_min(PYTHON_HASHED_BYTES, KW_MIN_PAGE - address % KW_MIN_PAGE),
			    PYTHON_HEAD_BYTES);

	return buffer_fill(walk, target, address, size) ? size : 0;
}

/*
 * Sets the block of a string or a bytes object, and returns a hash of its content. An allocator
 * that reuses the address of a code object also reuses those of its names, so addresses tell
 * little.
 */
static __always_inline __u64 python_hash_part(struct kw_runtime_walk *walk,
					      const struct kw_target *target,
					      const struct python_layout *layout,
					      enum python_part part)
{
	__u64 block = walk->site.blocks[part], got = python_read_start(walk, target, block);
	__u64 length = walk->buffer[0], hash = walk->buffer[1], start = PYTHON_BYTES_DATA, end;
	__u32 state = walk->buffer[2];

	if (part != PYTHON_LINES) {
		start = python_text_offset(layout, state);
		length *= PYTHON_CHARACTER_BYTES(state);
	}
	start -= PYTHON_LENGTH;
	end = start + length;
	walk->site.sizes[part] = kw_min(end, KW_BLOCK_BYTES(part));
	if (!got)
		return walk->process;
	if (hash != ~0ULL) /* Python has computed it */
		return hash;
	if (end > got) {
		got = kw_min(length, PYTHON_HASHED_BYTES);
		hash = buffer_fill(walk, target, block + end - got, got) ? hash : walk->process;
		start = 0;
		end = got;
	}
	return buffer_hash(walk, hash ^ length, start, end);
}

/* The buffer holds a code object, if its type says that its objects have the size of one. */
static __always_inline bool python_holds_code(struct kw_runtime_walk *walk,
					      const struct kw_target *target,
					      const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	__u64 type = buffer_word(walk, PYTHON_TYPE);

	if (type != state->code_type &&
	    target_word(target, type + PYTHON_TYPE_SIZE) != layout->code_size)
		return false;
	state->code_type = type;
	return type != 0;
}

/* It leaves out the process, so that forked workers share their sites. */
static __always_inline __u64 python_hash_parts(struct kw_runtime_walk *walk,
					       const struct kw_target *target,
					       const struct python_layout *layout, __u64 code)
{
	struct python_state *state = (void *)walk->state;
	struct kw_site *site = &walk->site;
	__u64 hash;

	site->subject = (__u32)buffer_word(walk, layout->code_first_line);
	for (enum python_part part = 0; part < KW_BLOCKS; part++) {
		site->guards[part] = code + layout->code_parts[part];
		site->blocks[part] = buffer_word(walk, layout->code_parts[part]) + PYTHON_LENGTH;
	}
	if (site->blocks[PYTHON_FILE] != state->file) {
		state->file = site->blocks[PYTHON_FILE];
		state->file_hash = python_hash_part(walk, target, layout, PYTHON_FILE);
	}
	hash = hash_step(hash_step(code ^ site->subject << 48, state->file_hash),
			 python_hash_part(walk, target, layout, PYTHON_NAME));
	site->sizes[PYTHON_LINES] = 0;
	if (!lines_are_wanted())
		return hash;
	return hash_step(hash, python_hash_part(walk, target, layout, PYTHON_LINES));
}

/* From 3.12 each code object of a process has a version of its own, until the numbers run out. */
static __always_inline bool python_site_fill(struct kw_runtime_walk *walk,
					     const struct kw_target *target,
					     const struct python_layout *layout)
{
	struct kw_site *site = &walk->site;
	__u64 code = buffer_word(walk, layout->frame_code) & ~PYTHON_TAG_BITS, version, hash;

	site->position = (__u32)(buffer_word(walk, layout->frame_position) -
				 (python_has_inline_code(layout) ? code + layout->code_size : 0));
	if (!lines_are_wanted())
		site->position = KW_NO_POSITION;
	if (!buffer_fill(walk, target, code, PYTHON_CODE_BYTES) ||
	    !python_holds_code(walk, target, layout))
		return false;
	version = layout->code_version ? (__u32)buffer_word(walk, layout->code_version) : 0;
	site->id =
		site_id(hash_step(hash_step(walk->process, code), version << 32 ^ site->position));
	if (version && site_was_sent(walk))
		return true;
	hash = python_hash_parts(walk, target, layout, code);
	if (!version)
		site->id = site_id(hash_step(hash, site->position));
	return true;
}

static __always_inline enum kw_step python_emit(struct kw_runtime_walk *walk,
						const struct kw_target *target,
						const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	enum kw_step step = KW_STEP_AGAIN;
	bool is_valid = buffer_fill(walk, target, state->frame, layout->frame_size);

	state->frame = buffer_word(walk, layout->frame_previous);
	if (is_valid && python_frame_has_code(walk, layout)) {
		is_valid = python_site_fill(walk, target, layout);
		step = KW_STEP_SITE;
	}
	if (!is_valid) {
		state->broken = true;
		state->frame = state->stop;
		step = KW_STEP_AGAIN;
	}
	if (!state->frame)
		state->phase = PYTHON_DONE;
	else if (state->frame == state->stop)
		state->phase = PYTHON_MEASURE;
	return step;
}

static __always_inline bool python_is_in_loop(const struct python_layout *layout, __u64 address)
{
	return address - layout->loop[0].start < layout->loop[0].size ||
	       address - layout->loop[1].start < layout->loop[1].size;
}

/* If the native walk ends early, the Python frames that are left still follow. */
static __always_inline enum kw_step python_step(struct kw_runtime_walk *walk,
						struct kw_frame *frame,
						const struct kw_target *target,
						const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;

	walk->idle_until = 0;
	if (state->phase == PYTHON_WAIT && (state->anchor < frame->sp || frame->end))
		state->phase = PYTHON_EMIT;
	switch (state->phase) {
	case PYTHON_WAIT:
		if (python_is_in_loop(layout, frame_rule_address(frame) - walk->bias))
			state->anchor = 0;
		walk->idle_until = layout->anchor == PYTHON_BY_ADDRESS ? 0 : state->anchor;
		return KW_STEP_NATIVE;
	case PYTHON_EMIT:
		return python_emit(walk, target, layout);
	case PYTHON_MEASURE:
		python_measure(walk, target, layout);
		return KW_STEP_AGAIN;
	case PYTHON_DONE:
		if (state->broken && frame->end == KW_END_WHOLE)
			frame->end = KW_END_BAD_STACK;
		walk->idle_until = PYTHON_NO_ANCHOR;
		return KW_STEP_NATIVE;
	default:
		python_find_thread(walk, target, layout);
		return KW_STEP_AGAIN;
	}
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
