#include "symbols/symbolize.h"

#include "symbols/resolve.h"
#include "util/mem.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

/* What symbolizing made of one raw frame. */
struct symbolized_frame {
	uint32_t index;	   /* in the new profile */
	uint32_t *inlines; /* the innermost first; to be freed */
	size_t nr_inlines;
	const struct symbol_query *query; /* of a user frame */
	bool only_marks_whole;
	bool is_interpreter;
	bool is_of_runtime;
	bool may_be_root;
	bool may_call_root; /* in the C library with no symbol, as the caller of main() is */
};

/* Where programs and threads begin, in glibc, musl and Go. */
static const char *const entry_points[] = {
	"main",
	"_start",
	"start",
	"start_thread",
	"thread_start",
	"__libc_start_*",
	"libc_start_*",
	"_dl_start*",
	"clone*",
	"__clone*",
	"runtime.goexit*",
	"runtime.mcall",
	"runtime.morestack",
	"runtime.mstart*",
	"__start_context",
	"__startcontext",
	"make_fcontext",
	"runtime.rt0_go*",
	NULL,
};

/* An inlined function gets the object and offset of the frame that contains it. */
static uint32_t *add_inlines(struct profile *into, const struct symbol_query *query,
			     struct frame frame)
{
	uint32_t *indexes = query->inlines ? mem_alloc(query->nr_inlines, sizeof(*indexes)) : NULL;

	for (size_t i = 0; indexes && i < query->nr_inlines; i++) {
		autofree char *name = mem_format("%s (inlined)", query->inlines[i].name);

		frame.name = name;
		frame.srcline = query->inlines[i].line;
		indexes[i] = profile_add_frame(into, &frame);
	}
	return indexes;
}

/* All of a process's unnamed JIT code is one frame. The query's name becomes that of its object. */
static struct frame unnamed_jit_frame(struct symbol_query *query)
{
	const char *runtime = query->object->runtime;

	query->name = mem_format(FRAME_JIT_OBJECT "%s%s%" PRIu64, runtime ?: "", runtime ? " " : "",
				 query->object->id.inode);
	return (struct frame){ .name = FRAME_JIT, .object = query->name };
}

/* The frame borrows the query's strings. */
static struct frame answered_frame(struct symbol_query *query)
{
	bool is_jit = query->object->kind == OBJECT_JIT;

	if (!query->name && is_jit)
		return unnamed_jit_frame(query);
	if (!query->name)
		query->name = mem_format("%s+0x%" PRIx64, basename(query->object->path),
					 query->found_at ?: query->offset);
	return (struct frame){ .name = query->name,
			       .object = query->object->path,
			       .build_id = query->build_id,
			       .srcline = query->line,
			       .offset = is_jit ? query->found_at : query->offset };
}

/*
 * From a function with no frame, the frame pointer leads past its caller to the next frame. That
 * one's call says which function was left out, unless it is a call through a pointer.
 */
static struct frame skipped_frame(const struct symbol_query *next)
{
	if (!next->callee)
		return (struct frame){ .name = ROW_UNKNOWN };
	return (struct frame){ .name = next->callee,
			       .object = next->object->path,
			       .build_id = next->build_id,
			       .offset = next->callee_offset };
}

static bool skips_caller(const struct symbol_query *query, const struct symbol_query *next)
{
	return query && query->lacks_frame && next && next->object == query->object;
}

/* Such a frame is left out of a stack that has frames of the language. */
static bool is_interpreter(const struct symbol_query *query)
{
	const char *const *globs = query->object ? query->object->interpreter : NULL;

	return globs && (!query->name || text_matches_any(query->name, globs));
}

static struct symbolized_frame add_user_frame(struct profile *into, struct symbol_query *query)
{
	const char *file = basename(query->object->path);
	struct symbolized_frame result = {
		.nr_inlines = query->nr_inlines,
		.query = query,
		.is_interpreter = is_interpreter(query),
		.may_be_root = query->name && text_matches_any(query->name, entry_points),
		.may_call_root = !query->name && (text_starts_with(file, "libc.so") ||
						  text_starts_with(file, "ld-musl")),
	};
	struct frame frame = answered_frame(query);

	result.index = profile_add_frame(into, &frame);
	result.inlines = add_inlines(into, query, frame);
	return result;
}

/*
 * The kernel does not say why its walk stopped, and under a C library that has no frame pointers
 * even a good walk ends in a bad pointer. So a stack is whole if it ends where programs begin.
 */
static bool is_whole(const struct profile *raw, const struct stack *stack,
		     const struct symbolized_frame *symbolized)
{
	const struct frame *root = stack_frame(raw, stack, stack->depth - 1);
	const struct symbolized_frame *last = &symbolized[stack->frames[stack->depth - 1]];
	const struct frame *callee;

	if (!raw->chains || last->may_be_root || stack->depth == 1)
		return !raw->chains || last->may_be_root;
	callee = stack_frame(raw, stack, stack->depth - 2);
	return last->may_call_root && callee->unsymbolized &&
	       callee->unsymbolized != root->unsymbolized;
}

struct stack_rewrite {
	struct profile *into;
	const struct profile *raw;
	const struct symbolized_frame *symbolized;
	uint32_t *frames;
};

static bool rewrite_stack(struct stack *stack, void *context)
{
	struct stack_rewrite *rewrite = context;
	const struct symbolized_frame *symbolized = rewrite->symbolized;
	bool whole = is_whole(rewrite->raw, stack, symbolized);
	bool has_runtime = false;
	uint32_t *frames;
	size_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++) {
		depth += 2 + symbolized[stack->frames[i]].nr_inlines;
		has_runtime |= symbolized[stack->frames[i]].is_of_runtime;
	}
	frames = rewrite->frames = mem_grow(rewrite->frames, depth + 1, sizeof(*frames));
	depth = 0;
	for (size_t i = 0; i < stack->depth; i++) {
		const struct symbolized_frame *frame = &symbolized[stack->frames[i]];
		const struct symbol_query *next =
			i + 1 < stack->depth ? symbolized[stack->frames[i + 1]].query : NULL;

		if (has_runtime && frame->is_interpreter)
			continue;
		for (size_t inner = 0; inner < frame->nr_inlines; inner++)
			frames[depth++] = frame->inlines[inner];
		if (!frame->only_marks_whole)
			frames[depth++] = frame->index;
		if (skips_caller(frame->query, next)) {
			struct frame skipped = skipped_frame(next);

			frames[depth++] = profile_add_frame(rewrite->into, &skipped);
		}
	}
	if (!whole)
		frames[depth++] = profile_add_marker(rewrite->into, FRAME_NO_POINTER);
	stack->frames = frames;
	stack->depth = rewrite->raw->chains ? MIN(depth, MAX_FRAMES) : 1;
	return true;
}

static struct symbolized_frame add_symbolized_frame(struct profile *into, const struct frame *frame)
{
	bool marks_whole = !frame->object && strcmp(frame->name, FRAME_WHOLE) == 0;

	return (struct symbolized_frame){ .index = marks_whole ? 0 : profile_add_frame(into, frame),
					  .only_marks_whole = marks_whole,
					  .is_of_runtime = frame->runtime,
					  .may_be_root = !frame->runtime };
}

static struct symbol_query query_for(const struct frame *frame)
{
	return (struct symbol_query){ .object = frame->unsymbolized, .offset = frame->offset };
}

static void resolve(struct symbol_query *queries, size_t count, struct resolve_options options,
		    struct snapshot *losses)
{
	symbols_resolve(queries, count, options);
	array_for_each(query, queries, count) {
		if (query->unreadable) {
			losses->lost[LOSS_FILES]++;
			snapshot_name_lost_file(losses, query->object->path);
		}
	}
}

struct resolve_options symbolize_options(const struct sampling *sampling, bool by_frame_pointer)
{
	return (struct resolve_options){ sampling->keys & BY(SRCLINE), sampling->inlines,
					 sampling->debuginfod, by_frame_pointer };
}

void symbolize_profile(struct snapshot *snapshot, struct resolve_options options,
		       frame_preparer prepare, void *context)
{
	struct profile *raw = snapshot->profile, *profile = profile_like(raw);
	autofree struct symbol_query *queries = mem_alloc(raw->nr_frames, sizeof(*queries));
	autofree struct symbolized_frame *symbolized =
		mem_alloc(raw->nr_frames, sizeof(*symbolized));
	struct stack_rewrite rewrite = { .into = profile, .raw = raw, .symbolized = symbolized };
	size_t nr_frames = raw->nr_frames;

	for (size_t i = 0; i < raw->nr_frames; i++) {
		struct frame frame = prepare ? prepare(raw->frames[i], context) : *raw->frames[i];

		queries[i] = query_for(&frame);
		if (!frame.unsymbolized)
			symbolized[i] = add_symbolized_frame(profile, &frame);
	}
	resolve(queries, raw->nr_frames, options, snapshot);
	for (size_t i = 0; i < raw->nr_frames; i++) {
		if (queries[i].object)
			symbolized[i] = add_user_frame(profile, &queries[i]);
	}
	profile_convert(profile, raw, rewrite_stack, &rewrite);
	for (size_t i = 0; i < nr_frames; i++) {
		free(symbolized[i].inlines);
		query_release(&queries[i]);
	}
	free(rewrite.frames);
	snapshot->profile = profile;
}

/* `queries` has one for each of the event's frames. */
static void answer_event(struct trace_event *event, struct symbol_query *queries,
			 struct names *names)
{
	bool has_runtime = false;

	array_for_each(frame, event->frames, event->depth)
		has_runtime |= frame->runtime != NULL;
	for (size_t i = 0, at = 0; at < event->depth; i++, at++) {
		if (!queries[i].object)
			continue;
		if (has_runtime && is_interpreter(&queries[i])) {
			memmove(&event->frames[at], &event->frames[at + 1],
				(--event->depth - at) * sizeof(*event->frames));
			at--;
			continue;
		}
		event->frames[at] = answered_frame(&queries[i]);
		frame_pool_strings(&event->frames[at], names);
		if (at + 1 < event->depth && skips_caller(&queries[i], &queries[i + 1])) {
			at++;
			*array_insert(event->frames, event->depth, at) =
				skipped_frame(&queries[i + 1]);
			frame_pool_strings(&event->frames[at], names);
		}
	}
}

void symbolize_events(struct events *events, struct resolve_options options,
		      struct snapshot *losses)
{
	autofree struct symbol_query *queries = NULL;
	size_t count = 0, done = 0;

	array_for_each(event, events->at, events->count) {
		array_for_each(frame, event->frames, event->depth)
			*array_push(queries, count) = query_for(frame);
	}
	if (!count)
		return;
	resolve(queries, count, options, losses);
	array_for_each(event, events->at, events->count) {
		size_t depth = event->depth;

		answer_event(event, queries + done, &events->names);
		done += depth;
	}
	array_for_each(query, queries, count)
		query_release(query);
}
