/* One frame of a stack, from any source. */
#pragma once

#include "util/names.h"

#include <stdbool.h>
#include <stdint.h>

/* The deepest stack. It bounds the recursion in call trees. */
#define MAX_FRAMES 4096

/* Names of root frames that say why a stack is incomplete. */
#define FRAME_TRUNCATED "[truncated]"
#define FRAME_NO_POINTER "[no-frame-pointer]"
#define FRAME_NO_TABLE "[no-unwind-table]"
#define FRAME_NO_RULE "[no-unwind-rule]"
#define FRAME_NO_STACK "[no-user-stack]"
#define FRAME_BAD_STACK "[bad-stack]"

/* Stands for the stack of a task off the CPU, or a frame of a runtime, that could not be read. */
#define FRAME_UNREAD "[unread]"

/* Starts the name of the frame that stands between a sleeper's stack and that of its waker. */
#define FRAME_WOKEN_BY "[woken by "

/* The name and the object of the only frame of a sample that fell in a virtual machine. */
#define FRAME_GUEST "[guest]"

/* The name of JIT code that has none. Its object starts like this, then has the runtime and pid. */
#define FRAME_JIT "[unnamed-jit-code]"
#define FRAME_JIT_OBJECT "[JIT] "

/* A root frame that marks a stack as complete. Symbolizing removes it. */
#define FRAME_WHOLE "[whole]"

/* The kind says what `offset` means, and how the frame is symbolized. */
enum frame_kind {
	FRAME_NATIVE, /* user code, at an offset in a file; also a marker, which has no object */
	FRAME_KERNEL, /* at an offset in a kernel function */
};

/* The strings belong to the profile or batch that has the frame. Only the name is never NULL. */
struct frame {
	const char *name; /* the function, or FILE+0xOFFSET */
	const char *object;
	const char *build_id;
	const char *srcline;
	const char *runtime; /* the language, such as "python"; NULL for native code */
	uint64_t offset;
	struct object *unsymbolized; /* the object to look `offset` up in; NULL afterwards */
	enum frame_kind kind;
};

/* Whether a frame lies between a tracepoint and the helper that read its stack. */
bool frame_is_bpf_dispatch(const struct frame *frame);

/* Whether a frame is tracing or interrupt entry code, which every event of a class shares. */
bool frame_is_entry_code(const struct frame *frame);

/* Whether it is code with no symbol: [unknown], FILE+0xOFFSET or unnamed JIT code. */
bool frame_is_unresolved(const struct frame *frame);

/* Whether the object is the source file, without which a name such as <module> says little. */
static inline bool frame_is_in_script(const struct frame *frame)
{
	return frame->runtime && frame->object && *frame->object != '[';
}

/*
 * The frame as one text, to be freed: its name, and for a script its file. With `with_line`, a
 * frame of a runtime has its line instead.
 */
char *frame_label(const struct frame *frame, bool with_line);

/* The source line, or the name where the line is not known. */
static inline const char *frame_line(const struct frame *frame)
{
	return frame->srcline ?: frame->name;
}

/* Points the frame at copies of its strings. */
static inline void frame_pool_strings(struct frame *frame, struct names *names)
{
	frame->name = names_add(names, frame->name);
	frame->object = names_add(names, frame->object);
	frame->build_id = names_add(names, frame->build_id);
	frame->srcline = names_add(names, frame->srcline);
	frame->runtime = names_add(names, frame->runtime);
}
