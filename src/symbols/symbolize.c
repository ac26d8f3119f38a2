#include "symbols/symbolize.h"

#include "symbols/resolve.h"
#include "util/mem.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

/* What became of a frame. */
struct named {
	uint32_t index;
	uint32_t *inlines; /* the innermost first; to be freed */
	size_t nr_inlines;
	bool only_marks_whole;
	bool may_be_root;
	bool may_call_root; /* it may be the C library's nameless call of main() or of a thread */
};

/* Where programs and threads begin, in glibc, musl and Go. */
static bool is_entry_point(const char *name)
{
	static const char *const whole[] = { "main", "_start", "start", "start_thread",
					     "thread_start" };
	static const char *const starts[] = { "__libc_start_",	"libc_start_",	 "_dl_start",
					      "clone",		"__clone",	 "runtime.goexit",
					      "runtime.mstart", "runtime.rt0_go" };

	for (size_t i = 0; i < ARRAY_SIZE(whole); i++) {
		if (strcmp(name, whole[i]) == 0)
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (text_starts_with(name, starts[i]))
			return true;
	}
	return false;
}

/* Each has the place of the frame that it is in. */
static uint32_t *add_inlines(struct profile *into, const struct symbol_query *query,
			     struct frame frame)
{
	uint32_t *indexes = query->inlines ? mem_alloc(query->nr_inlines, sizeof(*indexes)) : NULL;

	for (size_t i = 0; indexes && i < query->nr_inlines; i++) {
		autofree char *name = mem_format("%s (inlined)", query->inlines[i].name);

		frame.name = name;
		frame.srcline = query->inlines[i].line;
		indexes[i] = profile_add_frame(into, &frame);
		free(query->inlines[i].name);
		free(query->inlines[i].line);
	}
	free(query->inlines);
	return indexes;
}

static struct named add_user_frame(struct profile *into, struct symbol_query *query)
{
	const char *file = basename(query->object->path);
	autofree char *place = mem_format("%s+0x%" PRIx64, file, query->offset);
	autofree char *name = query->name;
	autofree char *line = query->line;
	struct frame frame = { .name = name ?: place,
			       .object = query->object->path,
			       .build_id = query->build_id,
			       .srcline = line,
			       .offset = query->offset };

	return (struct named){
		.index = profile_add_frame(into, &frame),
		.inlines = add_inlines(into, query, frame),
		.nr_inlines = query->nr_inlines,
		.may_be_root = name && is_entry_point(name),
		.may_call_root = !name && (text_starts_with(file, "libc.so") ||
					   text_starts_with(file, "ld-musl")),
	};
}

/*
 * The kernel does not say why its walk stopped, and under a C library that has no frame pointers
 * even a good one ends in a bad pointer. So a stack is whole if it ends where programs begin.
 */
static bool is_whole(const struct profile *raw, const struct stack *stack,
		     const struct named *named)
{
	const struct frame *root = stack_frame(raw, stack, stack->depth - 1);
	const struct named *last = &named[stack->frames[stack->depth - 1]];
	const struct frame *callee;

	if (!raw->chains || last->may_be_root || stack->depth == 1)
		return !raw->chains || last->may_be_root;
	callee = stack_frame(raw, stack, stack->depth - 2);
	return last->may_call_root && callee->unnamed && callee->unnamed != root->unnamed;
}

struct renaming {
	struct profile *into;
	const struct profile *raw;
	const struct named *named;
	uint32_t *frames;
	size_t capacity;
};

static bool rename_stack(struct stack *stack, void *context)
{
	struct renaming *renaming = context;
	const struct named *named = renaming->named;
	bool whole = is_whole(renaming->raw, stack, named);
	uint32_t *frames;
	size_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++)
		depth += 1 + named[stack->frames[i]].nr_inlines;
	frames = renaming->frames =
		mem_grow(renaming->frames, depth + 1, &renaming->capacity, sizeof(*frames));
	depth = 0;
	for (size_t i = 0; i < stack->depth; i++) {
		const struct named *frame = &named[stack->frames[i]];

		for (size_t inner = 0; inner < frame->nr_inlines; inner++)
			frames[depth++] = frame->inlines[inner];
		if (!frame->only_marks_whole)
			frames[depth++] = frame->index;
	}
	if (!whole)
		frames[depth++] = profile_add_marker(renaming->into, FRAME_NO_POINTER);
	stack->frames = frames;
	stack->depth = renaming->raw->chains ? MIN(depth, MAX_FRAMES) : 1;
	return true;
}

static struct named add_named_frame(struct profile *into, const struct frame *frame)
{
	bool marks_whole = !frame->object && strcmp(frame->name, FRAME_WHOLE) == 0;

	return (struct named){ .index = marks_whole ? 0 : profile_add_frame(into, frame),
			       .only_marks_whole = marks_whole,
			       .may_be_root = true };
}

static void resolve(struct symbol_query *queries, size_t count, struct resolve_options options,
		    struct snapshot *losses)
{
	symbols_resolve(queries, count, options);
	for (size_t i = 0; i < count; i++) {
		if (queries[i].unreadable) {
			losses->lost[LOSS_FILES]++;
			snapshot_name_lost_file(losses, queries[i].object->path);
		}
	}
}

void symbolize_profile(struct snapshot *snapshot, const struct sampling *sampling,
		       const struct preparer *preparer)
{
	struct resolve_options options = { sampling->keys & BY(SRCLINE), sampling->inlines,
					   sampling->debuginfod };
	struct profile *raw = snapshot->profile, *profile = profile_like(raw);
	autofree struct symbol_query *queries = mem_alloc(raw->nr_frames, sizeof(*queries));
	autofree struct named *named = mem_alloc(raw->nr_frames, sizeof(*named));
	struct renaming renaming = { .into = profile, .raw = raw, .named = named };
	size_t nr_frames = raw->nr_frames;

	for (size_t i = 0; i < raw->nr_frames; i++) {
		struct frame frame = preparer ? preparer->prepare(raw->frames[i], preparer->context)
					      : *raw->frames[i];

		queries[i] =
			(struct symbol_query){ .object = frame.unnamed, .offset = frame.offset };
		if (!frame.unnamed)
			named[i] = add_named_frame(profile, &frame);
	}
	resolve(queries, raw->nr_frames, options, snapshot);
	for (size_t i = 0; i < raw->nr_frames; i++) {
		if (queries[i].object)
			named[i] = add_user_frame(profile, &queries[i]);
	}
	profile_convert(profile, raw, rename_stack, &renaming);
	for (size_t i = 0; i < nr_frames; i++)
		free(named[i].inlines);
	free(renaming.frames);
	snapshot->profile = profile;
}

static struct symbol_query *queries_of(const struct events *events, size_t *count)
{
	struct symbol_query *queries = NULL;
	size_t capacity = 0;

	for (const struct trace_event *event = events->at; event < events->at + events->count;
	     event++) {
		for (size_t i = 0; i < event->depth; i++) {
			if (event->frames[i].unnamed)
				*array_push(queries, *count, capacity) =
					(struct symbol_query){ .object = event->frames[i].unnamed,
							       .offset = event->frames[i].offset };
		}
	}
	return queries;
}

void symbolize_events(struct events *events, struct snapshot *losses)
{
	size_t count = 0;
	autofree struct symbol_query *queries = queries_of(events, &count);
	struct symbol_query *query = queries;
	struct profile *named;

	if (!queries)
		return;
	resolve(queries, count, (struct resolve_options){ 0 }, losses);
	named = profile_like(&(struct profile){ 0 });
	for (struct trace_event *event = events->at; event < events->at + events->count; event++) {
		for (struct frame *frame = event->frames; frame < event->frames + event->depth;
		     frame++) {
			uint32_t index;

			if (!frame->unnamed)
				continue;
			index = add_user_frame(named, query++).index;
			*frame = *named->frames[index];
			frame_pool_strings(frame, &events->names);
		}
	}
	profile_free(named);
}
