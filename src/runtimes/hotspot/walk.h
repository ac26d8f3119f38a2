/*
 * Walks the frames whose pc is in HotSpot's code cache: the interpreter, compiled methods and
 * stubs. The JVM's own code and JNI libraries are left to the native walk. A frame of compiled code
 * has a fixed size, which its blob gives, and ends in the saved frame pointer and return address.
 */
#pragma once

#include "runtimes/hotspot/frame_shape.h"
#include "runtimes/hotspot/interpreter.h"

#define HOTSPOT_X86_THREAD 15

/* On x86 the stub of the entry barrier pushes this before it makes its frame. */
#define HOTSPOT_COOKIE (~0ULL)

/* A frame pointer that is further away is an outer frame's. */
#define HOTSPOT_MAX_STUB_FRAME_BYTES 4096

/*
 * Returns false, and changes nothing, unless that shape leads to code in the cache, or from a stub
 * with no frame to a call in native code.
 */
static __always_inline bool hotspot_try_shape(struct kw_runtime_walk *walk, struct kw_frame *frame,
					      const struct kw_target *target,
					      enum hotspot_shape shape)
{
	const struct hotspot_state *state = (const void *)walk->state;
	bool arm64 = target_is_arm64(target);
	bool is_saved = shape != HOTSPOT_NO_FRAME && shape != HOTSPOT_UNSAVED;
	__u64 cfa = frame->sp + state->frame_bytes, saved_fp, pc;

	if (shape == HOTSPOT_NO_FRAME)
		cfa = frame->sp + (arm64 ? 0 : KW_WORD);
	else if (shape == HOTSPOT_ONLY_LINK)
		cfa = frame->sp + 2 * KW_WORD;
	else if (shape == HOTSPOT_BY_POINTER)
		cfa = value_of(target, &frame->fp) + 2 * KW_WORD;
	if ((is_saved && cfa <= frame->sp) ||
	    (shape == HOTSPOT_BY_POINTER && cfa - frame->sp > HOTSPOT_MAX_STUB_FRAME_BYTES))
		return false;
	saved_fp = cfa - 2 * KW_WORD;
	if (shape == HOTSPOT_BY_POINTER && target_word(target, cfa - KW_WORD) == HOTSPOT_COOKIE)
		cfa += KW_WORD;
	pc = (arm64 && !is_saved ? frame->link : target_word(target, cfa - KW_WORD)) &
	     KW_ADDRESS_MASK;
	if (!hotspot_heap_of(state, pc) &&
	    (is_saved || !state->is_stub ||
	     call_in(target, target_code(target, pc - KW_WORD), pc) == KW_NO_CALL))
		return false;
	if (is_saved)
		frame->fp = (struct kw_register){ saved_fp, true };
	hotspot_return_to(frame, pc, cfa);
	return true;
}

/* A stub that native code has called, and that has a frame, keeps a frame pointer. */
static __always_inline void hotspot_retry(struct kw_runtime_walk *walk, struct kw_frame *frame,
					  const struct kw_target *target)
{
	struct hotspot_state *state = (void *)walk->state;
	enum hotspot_shape shape = state->phase++ - HOTSPOT_RETRY;

	if (shape >= HOTSPOT_SHAPES_TO_TRY) {
		state->phase = HOTSPOT_WALK;
		if (state->is_stub)
			follow_pointer(frame, target);
		else
			frame->end = KW_END_BAD_STACK;
	} else if ((frame->interrupted || (state->is_stub && shape == HOTSPOT_BY_POINTER)) &&
		   (state->is_stub || shape != HOTSPOT_BY_POINTER) &&
		   hotspot_try_shape(walk, frame, target, shape)) {
		state->phase = HOTSPOT_WALK;
	}
}

/* A stub may have no frame. On arm64 its link register is good either way, but not its sp. */
static __always_inline enum hotspot_shape hotspot_stub_shape(const struct kw_frame *frame,
							     const struct kw_target *target)
{
	if (!frame->interrupted)
		return HOTSPOT_FULL_FRAME;
	return target_is_arm64(target) && target_word(target, value_of(target, &frame->fp) +
								      KW_WORD) == frame->link
		       ? HOTSPOT_BY_POINTER
		       : HOTSPOT_NO_FRAME;
}

/* The buffer holds the start of the nmethod. */
static __always_inline enum hotspot_shape hotspot_method_shape(const struct kw_runtime_walk *walk,
							       __u64 pc,
							       const struct kw_target *target,
							       const struct hotspot_layout *layout)
{
	const struct hotspot_state *state = (const void *)walk->state;
	__u64 entry = buffer_word(walk, layout->nmethod_entry);
	bool in_prologue;

	if (hotspot_has_offsets(layout))
		entry = walk->site.subject + (__u32)buffer_word(walk, layout->blob_code) +
			(__u16)entry;
	if (pc <= entry)
		return HOTSPOT_NO_FRAME;
	in_prologue = pc - entry < HOTSPOT_PROLOGUE_BYTES;
	return target_is_arm64(target)
		       ? hotspot_arm64_shape(target, pc, in_prologue)
		       : hotspot_x86_shape(target, pc, in_prologue, state->frame_bytes);
}

/* A frame that is to be deoptimized returns to a handler, and keeps its real pc in a slot. */
static __always_inline __u64 hotspot_original_pc(const struct kw_runtime_walk *walk,
						 const struct kw_frame *frame,
						 const struct kw_target *target,
						 const struct hotspot_layout *layout)
{
	__u32 pc = frame->pc - (hotspot_has_offsets(layout) ? walk->site.subject : 0);

	if (pc != (__u32)buffer_word(walk, layout->nmethod_deopt) &&
	    pc != (__u32)buffer_word(walk, layout->nmethod_handle_deopt))
		return frame->pc;
	return target_word(target,
			   frame->sp + (__u32)buffer_word(walk, layout->nmethod_original_pc));
}

/* The guards are whether the block is in use, the compile id or name, and the method. */
static __always_inline enum hotspot_shape hotspot_blob_site(struct kw_runtime_walk *walk,
							    const struct kw_frame *frame,
							    const struct kw_target *target,
							    const struct hotspot_layout *layout)
{
	const struct hotspot_state *state = (const void *)walk->state;
	struct kw_site *site = &walk->site;
	__u64 blob = site->subject, identity = buffer_word(walk, layout->blob_name);
	enum hotspot_shape shape = HOTSPOT_FULL_FRAME;

	site->guards[0] = blob - KW_WORD;
	if (state->is_stub) {
		site->guards[1] = site->guards[2] = blob + layout->blob_name;
		site->position = (__u64)(frame->pc == state->call_stub_return ? HOTSPOT_CALL_STUB
									      : HOTSPOT_STUB)
				 << HOTSPOT_TYPE_SHIFT;
		shape = hotspot_stub_shape(frame, target);
	} else {
		site->guards[1] = blob + hotspot_id_offset(layout);
		site->guards[2] = blob + layout->nmethod_method;
		identity = buffer_word(walk, hotspot_id_offset(layout));
		site->position = (__u32)(hotspot_original_pc(walk, frame, target, layout) - blob) |
				 (__u64)HOTSPOT_COMPILED << HOTSPOT_TYPE_SHIFT |
				 (lines_are_wanted() ? 0 : KW_NO_POSITION);
		if (frame->interrupted)
			shape = hotspot_method_shape(walk, frame->pc, target, layout);
	}
	site->id = site_id(
		hash_step(hash_step(hash_step(walk->process, blob), identity), site->position));
	return shape;
}

static __always_inline bool hotspot_leave_blob(struct kw_runtime_walk *walk, struct kw_frame *frame,
					       const struct kw_target *target,
					       const struct hotspot_layout *layout)
{
	struct hotspot_state *state = (void *)walk->state;
	enum hotspot_shape shape;
	__s32 words;

	if (!buffer_fill(walk, target, walk->site.subject, layout->blob_bytes))
		return false;
	words = (__s32)buffer_word(walk, layout->blob_frame_words);
	state->frame_bytes = words > 0 ? (__u32)words * KW_WORD : 0;
	state->is_stub = buffer_u16(walk, layout->blob_header_bytes) != layout->nmethod_bytes;
	shape = hotspot_blob_site(walk, frame, target, layout);
	if (frame->pc == state->call_stub_return && !frame->interrupted) {
		follow_pointer(frame, target);
		frame->by_pointer = false;
	} else if (!hotspot_try_shape(walk, frame, target, shape)) {
		state->phase = HOTSPOT_RETRY;
	}
	return true;
}

static __always_inline enum kw_step hotspot_leave(struct kw_runtime_walk *walk,
						  struct kw_frame *frame,
						  const struct kw_target *target,
						  const struct hotspot_layout *layout)
{
	const struct hotspot_state *state = (const void *)walk->state;
	const struct hotspot_heap *heap = hotspot_heap_of(state, frame->pc);
	bool is_valid;

	if (!heap)
		return KW_STEP_NATIVE;
	walk->site.sizes[0] = 0;
	if (frame->pc - state->interpreter < state->interpreter_bytes) {
		is_valid = hotspot_leave_interpreter(walk, frame, target, layout);
	} else {
		walk->site.subject = hotspot_blob_at(walk, target, layout, *heap, frame->pc);
		if (walk->site.subject == HOTSPOT_FURTHER)
			return KW_STEP_AGAIN;
		is_valid = hotspot_leave_blob(walk, frame, target, layout);
	}
	frame->begun = true;
	if (!is_valid)
		frame->end = KW_END_BAD_STACK;
	return is_valid ? KW_STEP_SITE : KW_STEP_AGAIN;
}

static __always_inline enum kw_step hotspot_step(struct kw_runtime_walk *walk,
						 struct kw_frame *frame,
						 const struct kw_target *target,
						 const struct hotspot_layout *layout)
{
	const struct hotspot_state *state = (const void *)walk->state;

	if (frame->end)
		return KW_STEP_NATIVE;
	if (state->phase == HOTSPOT_WALK)
		return hotspot_leave(walk, frame, target, layout);
	if (state->phase == HOTSPOT_BEGIN)
		hotspot_begin(walk, target, layout);
	else
		hotspot_retry(walk, frame, target);
	return KW_STEP_AGAIN;
}

/* Java code keeps its thread in a register, and the thread's virtual functions are in libjvm. */
static __always_inline __u64 hotspot_home(const struct kw_frame *frame,
					  const struct kw_target *target)
{
	__u64 thread = register_of(frame, target,
				   target_is_arm64(target) ? KW_ARM64_X28 : HOTSPOT_X86_THREAD);
	__u64 functions = thread && thread % KW_WORD == 0 ? target_word(target, thread) : 0;

	return functions ? target_word(target, functions) : 0;
}

static __always_inline __u64 hotspot_lock_holder(const struct kw_target *target,
						 const struct hotspot_layout *layout, __u64 futex)
{
	return 0;
}
