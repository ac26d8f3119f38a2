/* The state of a walk through HotSpot's frames, and how it finds the blob that holds a pc. */
#pragma once

#include "runtimes/hotspot/layout.h"
#include "shared/runtime_walk.h"

#define HOTSPOT_FURTHER 1
#define HOTSPOT_MAP_BYTES 128 /* that are read at once */
#define HOTSPOT_FREE_SEGMENT 0xff

enum hotspot_phase {
	HOTSPOT_BEGIN,
	HOTSPOT_WALK,
	HOTSPOT_RETRY, /* plus an enum hotspot_shape: the frame was not of the likeliest shape */
};

struct hotspot_heap {
	__u64 low;
	__u64 size;
	__u64 segment_map;
};

struct hotspot_state {
	__u64 phase;
	struct hotspot_heap heaps[HOTSPOT_MAX_HEAPS];
	__u64 interpreter;
	__u64 call_stub_return;
	__u32 interpreter_bytes;
	__u32 collections;
	__u32 segment_shift;
	__u32 segments_back; /* how far the search for a blob has gone */
	__u32 frame_bytes;   /* of the frame that is being left */
	bool is_stub;
};

static __always_inline void hotspot_begin(struct kw_runtime_walk *walk,
					  const struct kw_target *target,
					  const struct hotspot_layout *layout)
{
	struct hotspot_state *state = (void *)walk->state;
	__u64 array = target_word(target, walk->bias + layout->heaps);
	__u64 queue = target_word(target, walk->bias + layout->interpreter);
	__u64 collected = target_word(target, walk->bias + layout->collected_heap);
	__u64 heaps = target_word(target, array + layout->array_data);
	__u32 count = target_word(target, array + layout->array_length);

	*state = (struct hotspot_state){
		HOTSPOT_WALK,
		.interpreter = target_word(target, queue + layout->queue_buffer),
		.call_stub_return = target_word(target, walk->bias + layout->call_stub_return),
		.interpreter_bytes = target_word(target, queue + layout->queue_limit),
		.collections = target_word(target, collected + layout->collections),
	};
	for (__u32 i = 0; i < HOTSPOT_MAX_HEAPS && i < count; i++) {
		__u64 heap = target_word(target, heaps + (__u64)i * KW_WORD);
		__u64 low;

		buffer_fill(walk, target, heap, layout->heap_segment_shift + sizeof(__u32));
		low = buffer_word(walk, layout->heap_memory + layout->space_low);
		state->heaps[i] = (struct hotspot_heap){
			low, buffer_word(walk, layout->heap_memory + layout->space_high) - low,
			buffer_word(walk, layout->heap_segment_map + layout->space_low)
		};
		state->segment_shift = buffer_word(walk, layout->heap_segment_shift);
	}
}

/* Or NULL. */
static __always_inline const struct hotspot_heap *hotspot_heap_of(const struct hotspot_state *state,
								  __u64 pc)
{
	for (int i = 0; i < HOTSPOT_MAX_HEAPS; i++) {
		if (pc - state->heaps[i].low < state->heaps[i].size)
			return &state->heaps[i];
	}
	return NULL;
}

/*
 * The map has a byte for each segment: 0 at the start of a block, or else how far to go back.
 * Returns the blob, or 0, or HOTSPOT_FURTHER if it takes another step.
 */
static __always_inline __u64 hotspot_blob_at(struct kw_runtime_walk *walk,
					     const struct kw_target *target,
					     const struct hotspot_layout *layout,
					     struct hotspot_heap heap, __u64 pc)
{
	struct hotspot_state *state = (void *)walk->state;
	__u64 shift = state->segment_shift % 64;
	__u64 segment = ((pc - heap.low) >> shift) - state->segments_back;
	__u64 before = kw_min(segment, HOTSPOT_MAP_BYTES - 1), back;

	back = buffer_fill(walk, target, heap.segment_map + segment - before, before + 1)
		       ? (__u8)buffer_u16(walk, before)
		       : HOTSPOT_FREE_SEGMENT;
	if (back != HOTSPOT_FREE_SEGMENT &&
	    (back > before || (__u8)buffer_u16(walk, before - back))) {
		state->segments_back += back;
		return HOTSPOT_FURTHER;
	}
	state->segments_back = 0;
	return back == HOTSPOT_FREE_SEGMENT
		       ? 0
		       : heap.low + ((segment - back) << shift) + layout->block_bytes;
}
