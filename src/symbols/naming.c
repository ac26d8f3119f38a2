#include "symbols/naming.h"

#include "symbols/resolve.h"
#include "util/mem.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

/* What became of a frame. */
struct named {
	uint32_t index;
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

static struct named add_user_frame(struct profile *into, struct query *query)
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

static void add_stack(struct profile *into, const struct profile *raw, struct stack stack,
		      const struct named *named)
{
	autofree uint32_t *frames = mem_alloc(stack.depth + 1, sizeof(*frames));
	bool whole = is_whole(raw, &stack, named);

	for (size_t i = 0; i < stack.depth; i++)
		frames[i] = named[stack.frames[i]].index;
	if (!whole)
		frames[stack.depth++] = profile_add_marker(into, FRAME_NO_POINTER);
	stack.frames = frames;
	counts_add(profile_add_stack(into, &stack), stack.counts, into->events.count);
}

void naming_finish(struct snapshot *snapshot, const struct sampling *sampling,
		   const struct preparer *preparer)
{
	struct resolve_options options = { sampling->keys & STACK_SRCLINE, sampling->debuginfod };
	struct profile *raw = snapshot->profile, *profile = profile_like(raw);
	autofree struct query *queries = mem_alloc(raw->nr_frames, sizeof(*queries));
	autofree struct named *named = mem_alloc(raw->nr_frames, sizeof(*named));

	for (size_t i = 0; i < raw->nr_frames; i++) {
		struct frame frame = preparer ? preparer->prepare(raw->frames[i], preparer->context)
					      : *raw->frames[i];

		queries[i] = (struct query){ .object = frame.unnamed, .offset = frame.offset };
		if (!frame.unnamed)
			named[i] = (struct named){ .index = profile_add_frame(profile, &frame),
						   .may_be_root = true };
	}
	snapshot->lost[LOSS_FILES] += symbols_resolve(queries, raw->nr_frames, options);
	for (size_t i = 0; i < raw->nr_frames; i++) {
		if (queries[i].object)
			named[i] = add_user_frame(profile, &queries[i]);
	}
	for (size_t i = 0; i < raw->nr_stacks; i++)
		add_stack(profile, raw, *raw->stacks[i], named);
	profile_free(raw);
	snapshot->profile = profile;
}

static struct query *queries_of(const struct singles *singles, size_t *count)
{
	struct query *queries = NULL;
	size_t capacity = 0;

	for (const struct single *single = singles->at; single < singles->at + singles->count;
	     single++) {
		for (size_t i = 0; i < single->depth; i++) {
			if (single->frames[i].unnamed)
				*array_push(queries, *count, capacity) =
					(struct query){ .object = single->frames[i].unnamed,
							.offset = single->frames[i].offset };
		}
	}
	return queries;
}

uint64_t naming_finish_singles(struct singles *singles)
{
	size_t count = 0;
	autofree struct query *queries = queries_of(singles, &count);
	struct query *query = queries;
	struct profile *named;
	uint64_t lost;

	if (!queries)
		return 0;
	lost = symbols_resolve(queries, count, (struct resolve_options){ 0 });
	named = profile_like(&(struct profile){ 0 });
	for (struct single *single = singles->at; single < singles->at + singles->count; single++) {
		for (struct frame *frame = single->frames; frame < single->frames + single->depth;
		     frame++) {
			uint32_t index;

			if (!frame->unnamed)
				continue;
			index = add_user_frame(named, query++).index;
			*frame = *named->frames[index];
			frame_pool_strings(frame, &singles->names);
		}
	}
	profile_free(named);
	return lost;
}
