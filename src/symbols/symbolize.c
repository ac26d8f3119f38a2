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
	bool only_marks_whole;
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

static struct symbolized_frame add_user_frame(struct profile *into, struct symbol_query *query)
{
	const char *file = basename(query->object->path);
	struct symbolized_frame result = {
		.nr_inlines = query->nr_inlines,
		.may_be_root = query->name && text_matches_any(query->name, entry_points),
		.may_call_root = !query->name && (text_starts_with(file, "libc.so") ||
						  text_starts_with(file, "ld-musl")),
	};
	struct frame frame = answered_frame(query);

	result.index = profile_add_frame(into, &frame);
	result.inlines = add_inlines(into, query, frame);
	query_release(query);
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
	uint32_t *frames;
	size_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++)
		depth += 1 + symbolized[stack->frames[i]].nr_inlines;
	frames = rewrite->frames = mem_grow(rewrite->frames, depth + 1, sizeof(*frames));
	depth = 0;
	for (size_t i = 0; i < stack->depth; i++) {
		const struct symbolized_frame *frame = &symbolized[stack->frames[i]];

		for (size_t inner = 0; inner < frame->nr_inlines; inner++)
			frames[depth++] = frame->inlines[inner];
		if (!frame->only_marks_whole)
			frames[depth++] = frame->index;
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
					  .may_be_root = true };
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

struct resolve_options symbolize_options(const struct sampling *sampling)
{
	return (struct resolve_options){ sampling->keys & BY(SRCLINE), sampling->inlines,
					 sampling->debuginfod };
}

void symbolize_profile(struct snapshot *snapshot, const struct sampling *sampling,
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
	resolve(queries, raw->nr_frames, symbolize_options(sampling), snapshot);
	for (size_t i = 0; i < raw->nr_frames; i++) {
		if (queries[i].object)
			symbolized[i] = add_user_frame(profile, &queries[i]);
	}
	profile_convert(profile, raw, rewrite_stack, &rewrite);
	for (size_t i = 0; i < nr_frames; i++)
		free(symbolized[i].inlines);
	free(rewrite.frames);
	snapshot->profile = profile;
}

void symbolize_events(struct events *events, struct snapshot *losses)
{
	autofree struct symbol_query *queries = NULL;
	autofree struct frame **frames = NULL;
	size_t count = 0;

	array_for_each(event, events->at, events->count) {
		for (size_t i = 0; i < event->depth; i++) {
			if (event->frames[i].unsymbolized)
				*array_push(frames, count) = &event->frames[i];
		}
	}
	if (!count)
		return;
	queries = mem_alloc(count, sizeof(*queries));
	for (size_t i = 0; i < count; i++)
		queries[i] = query_for(frames[i]);
	resolve(queries, count, (struct resolve_options){ 0 }, losses);
	for (size_t i = 0; i < count; i++) {
		*frames[i] = answered_frame(&queries[i]);
		frame_pool_strings(frames[i], &events->names);
		query_release(&queries[i]);
	}
}
