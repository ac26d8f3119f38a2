/*
 * Turns the addresses of a stack into places in objects, and places into frames. Each source
 * decodes its own format of stack, and feeds the addresses in, leaf first. The functions that run
 * for every address are inline, because they set the speed of reading a perf.data.
 */
#pragma once

#include "model/frame.h"
#include "model/row.h"
#include "shared/unwind_rules.h"
#include "symbols/spaces.h"

/* An offset in an object. Equal places give equal frames, so a place serves as a cache key. */
struct place {
	struct object *object; /* NULL for the kernel image, whose offset is the address */
	union {
		uint64_t offset;
		const char *marker; /* if the object is `marker_object` */
	};
};

extern struct object marker_object;

struct frame_resolver {
	/*
	 * A return address may already be in the function or line after its call, so a caller's
	 * address is moved back by 1. In the kernel, though, the address may also be where an
	 * interrupt came. The live source sets this, and repairs the addresses that then fall in
	 * the padding before a function. perf.data does not, and so agrees with `perf report'.
	 */
	bool adjusts_kernel_callers;

	struct place *places; /* the output */
	size_t count;
	size_t depth; /* `count`, less a trailing [unknown] that is probably not a frame */

	/* The part of the stack that is being added. */
	enum frame_kind kind;
	const struct space *space; /* or NULL, if its mappings are not known */
	struct object *jit;	   /* stands for the space's anonymous mappings */
	struct mapping *mapping;   /* of the last address; it usually holds the next one too */
};

/* Starts the kernel's part of a stack, or the user's. */
static inline void frame_resolver_enter(struct frame_resolver *resolver, enum frame_kind kind,
					const struct space *space)
{
	resolver->kind = kind;
	resolver->space = space;
	resolver->mapping = NULL;
}

/* Adds a frame that is only a name in brackets, which must be a string literal. */
static inline void frame_resolver_mark(struct frame_resolver *resolver, const char *name)
{
	resolver->places[resolver->depth++] = (struct place){ &marker_object, .marker = name };
	resolver->count = resolver->depth;
}

/*
 * `is_caller` is false for the first address of a part. Consecutive callers that are not code make
 * one [unknown], which counts only if code follows: at the end of a stack they are just the data
 * that a frame-pointer walk strayed into.
 */
static inline void frame_resolver_add(struct frame_resolver *resolver, uint64_t address,
				      bool is_caller)
{
	bool in_kernel = resolver->kind == FRAME_KERNEL;
	struct place *place = &resolver->places[resolver->count];
	struct mapping *mapping = resolver->mapping;

	address -= is_caller && (!in_kernel || resolver->adjusts_kernel_callers);
	if (resolver->space && (!mapping || address < mapping->start || address >= mapping->end))
		mapping = resolver->mapping = space_find(resolver->space, address);
	if (mapping && mapping->object) {
		*place = (struct place){ mapping->object,
					 .offset = address - mapping->start + mapping->offset };
	} else if (mapping || in_kernel) {
		*place = (struct place){ in_kernel ? NULL : resolver->jit, .offset = address };
	} else {
		*place = (struct place){ &marker_object, .marker = ROW_UNKNOWN };
		if (is_caller) {
			resolver->count += place[-1].object != &marker_object;
			return;
		}
	}
	resolver->depth = ++resolver->count;
}

/* The marker that says why an unwind stopped, or NULL. */
const char *frame_end_marker(enum kw_unwind_end end);

/* Returns a marker, or a frame that is not symbolized yet. Any thread may call it. */
struct frame place_frame(struct place place);

/* Symbolizes such a frame if it is in a BPF program, which is one function with a known name. */
void frame_name_program(struct frame *frame);
