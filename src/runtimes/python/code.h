/*
 * Makes a site of a Python frame. An allocator that reuses the address of a code object also reuses
 * those of its names, and even a code object's version repeats in a new interpreter. So the id is a
 * hash of the name's and the file's text. It leaves out the process, and forked workers share it.
 */
#pragma once

#include "runtimes/python/threads.h"

#define PYTHON_TAG_BITS 7ULL
#define PYTHON_CODE_BYTES 144
#define PYTHON_CHUNK_BYTES ((__u64)KW_MAX_HASHED_WORDS * KW_WORD)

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

/* The buffer holds the frame. Returns false if that has no code object. */
static __always_inline bool python_site_begin(struct kw_runtime_walk *walk,
					      const struct kw_target *target,
					      const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	struct kw_site *site = &walk->site;
	__u64 code = buffer_word(walk, layout->frame_code) & ~PYTHON_TAG_BITS;

	site->position = (__u32)(buffer_word(walk, layout->frame_position) -
				 (python_has_inline_code(layout) ? code + layout->code_size : 0));
	if (!lines_are_wanted())
		site->position = KW_NO_POSITION;
	if (!buffer_fill(walk, target, code, PYTHON_CODE_BYTES) ||
	    !python_holds_code(walk, target, layout))
		return false;
	site->subject = (__u32)buffer_word(walk, layout->code_first_line);
	site->id = hash_step(code, site->subject << 32 | site->position);
	site->sizes[PYTHON_LINES] = 0;
	for (enum python_part part = 0; part < KW_BLOCKS; part++) {
		site->guards[part] = code + layout->code_parts[part];
		site->blocks[part] = buffer_word(walk, layout->code_parts[part]) + PYTHON_LENGTH;
	}
	state->part = PYTHON_NAME;
	return true;
}

/*
 * Reads as much of a string or a bytes object as its page has, and sets its block. Leaves in the
 * state what is to be hashed, and returns how much of that is in the buffer from `*start`.
 */
static __always_inline __u64 python_part_begin(struct kw_runtime_walk *walk,
					       const struct kw_target *target,
					       const struct python_layout *layout, __u64 part,
					       __u64 *start)
{
	struct python_state *state = (void *)walk->state;
	__u64 block = walk->site.blocks[part], length, hash;
	__u64 size = kw_max(kw_min(PYTHON_CHUNK_BYTES, KW_MIN_PAGE - block % KW_MIN_PAGE),
			    PYTHON_HEAD_BYTES);
	bool is_read = buffer_fill(walk, target, block, size);
	__u32 flags = walk->buffer[2];

	length = walk->buffer[0];
	hash = walk->buffer[1];
	*start = PYTHON_BYTES_DATA - PYTHON_LENGTH;
	if (part != PYTHON_LINES) {
		*start = python_text_offset(layout, flags) - PYTHON_LENGTH;
		length *= flags & PYTHON_COMPACT ? PYTHON_CHARACTER_BYTES(flags) : 0;
	}
	walk->site.sizes[part] = kw_min(*start + length, KW_BLOCK_BYTES(part));
	state->hashes[part] = is_read ? hash ^ length : walk->process;
	state->hash_at = block + *start;
	/* Python may have computed a hash. A line table is hashed as far as its block goes. */
	state->hash_left =
		hash != ~0ULL ? 0
			      : kw_min(length, part == PYTHON_LINES ? KW_BLOCK_BYTES(PYTHON_LINES)
								    : PYTHON_MAX_TEXT_BYTES);
	return *start + state->hash_left <= size ? state->hash_left : 0;
}

/* Hashes a part, or a chunk of a long one. Returns true when the site is complete. */
static __always_inline bool python_site_hash(struct kw_runtime_walk *walk,
					     const struct kw_target *target,
					     const struct python_layout *layout)
{
	struct python_state *state = (void *)walk->state;
	__u64 part = state->part, start = 0, size = kw_min(state->hash_left, PYTHON_CHUNK_BYTES);

	kw_opaque(part);
	if (part >= KW_BLOCKS)
		return false;
	if (!size)
		size = python_part_begin(walk, target, layout, part, &start);
	else if (!buffer_fill(walk, target, state->hash_at, size))
		state->hashes[part] ^= walk->process;
	state->hashes[part] = buffer_hash(walk, state->hashes[part], start, start + size);
	state->hash_at += size;
	state->hash_left -= size;
	if (state->hash_left)
		return false;
	/* Neighbouring frames are often in one file. */
	state->part += part == PYTHON_NAME && walk->site.blocks[PYTHON_FILE] == state->file ? 2 : 1;
	if (state->part < (lines_are_wanted() ? KW_BLOCKS : PYTHON_LINES))
		return false;
	state->file = walk->site.blocks[PYTHON_FILE];
	for (int i = 0; i < KW_BLOCKS; i++)
		walk->site.id = hash_step(walk->site.id, state->hashes[i]);
	walk->site.id = site_id(walk->site.id);
	return true;
}
