#include "symbols/frame_resolver.h"

#include <string.h>

struct object marker_object;

const char *frame_end_marker(enum kw_unwind_end end)
{
	static const char *const markers[KW_ENDS] = {
		[KW_END_WHOLE] = FRAME_WHOLE,	    [KW_END_NO_TABLE] = FRAME_NO_TABLE,
		[KW_END_NO_RULE] = FRAME_NO_RULE,   [KW_END_BAD_STACK] = FRAME_BAD_STACK,
		[KW_END_NO_STACK] = FRAME_NO_STACK, [KW_END_DEPTH] = FRAME_TRUNCATED
	};

	return markers[end];
}

struct frame place_frame(struct place place)
{
	struct object *object = place.object;
	bool in_kernel = !object || object->kind == OBJECT_PROGRAM || object->kind == OBJECT_MODULE;

	if (object != &marker_object)
		return (struct frame){ .offset = place.offset,
				       .unsymbolized = object,
				       .kind = in_kernel ? FRAME_KERNEL : FRAME_NATIVE };
	if (strcmp(place.marker, FRAME_GUEST) == 0)
		return (struct frame){ .name = FRAME_GUEST, .object = FRAME_GUEST };
	return (struct frame){ .name = place.marker };
}

void frame_name_program(struct frame *frame)
{
	if (!frame->unsymbolized || frame->unsymbolized->kind != OBJECT_PROGRAM)
		return;
	frame->name = frame->unsymbolized->path;
	frame->object = BPF_OBJECT;
	frame->unsymbolized = NULL;
}
