#include "view/profile/path_set.h"

#include "data/profile/short_name.h"
#include "util/hash.h"
#include "util/text.h"
#include "view/profile/hist_rows.h"

/* How many frames from the root the C library or the kernel may take to start a thread. */
#define MAX_STARTUP_FRAMES 4

/* With names for this share of its frames, a file's paths can be followed by those alone. */
#define MIN_NAMED_PERCENT 25

struct file_names {
	UT_hash_handle hh;
	const char *object;
	size_t frames;
	size_t named;
};

struct rewriter {
	struct hist *hist;
	struct path_set set;
	uint32_t *labels;	   /* for each frame, its index in the paths */
	bool *is_skipped;	   /* for each frame, whether it is left out where it is a caller */
	const struct stack **seen; /* for each label, the last stack that had it */
	uint32_t *frames;	   /* room for the longest path */
};

static bool is_asked_for(const struct hist *hist, size_t frame)
{
	return hist->spec.filter.symbols && hist->allowed[frame];
}

/* A stripped file often exports most of its functions, and offsets between those say little. */
static void skip_unresolved(struct rewriter *rewriter)
{
	const struct profile *profile = rewriter->hist->profile;
	struct file_names *files = NULL;

	pointers_for_each(frame, profile->frames, profile->nr_frames) {
		struct file_names *file =
			hash_get(files, object, &frame->object, sizeof(frame->object));

		file->frames++;
		file->named += !frame_is_unresolved(frame);
	}
	for (size_t i = 0; i < profile->nr_frames; i++) {
		const struct frame *frame = profile->frames[i];
		const struct file_names *file =
			hash_get(files, object, &frame->object, sizeof(frame->object));

		rewriter->is_skipped[i] = frame->object && frame_is_unresolved(frame) &&
					  !is_asked_for(rewriter->hist, i) &&
					  file->named * 100 >= file->frames * MIN_NAMED_PERCENT;
	}
	hash_free(files, free);
}

static size_t depth_without_startup(const struct profile *profile, const struct stack *stack)
{
	static const char *const startup[] = { "_start",
					       "__libc_start_*",
					       "libc_start_main_*",
					       "libc.so*+0x*",
					       "clone",
					       "clone3",
					       "__clone*",
					       "__GI___clone*",
					       "start_thread",
					       "thread_start",
					       "ret_from_fork*",
					       "kthread",
					       "runtime.goexit*",
					       NULL };
	size_t depth = stack->depth;

	/* In a stripped program _start has no name, but what it calls has. */
	for (size_t i = 1; i <= MAX_STARTUP_FRAMES && i < stack->depth; i++) {
		size_t at = stack->depth - i;
		const char *name = stack_frame(profile, stack, at)->name;

		if (at + 1 == depth ? text_matches_any(name, startup)
				    : text_starts_with(name, "__libc_start_"))
			depth = at;
	}
	return depth;
}

/* The row's keys that are not those of a frame, as one text. To be freed. */
static char *group_text(const struct hist *hist, const struct stack *stack)
{
	struct hist_entry entry = { stack, .frame = stack_frame(hist->profile, stack, 0) };
	char *text = NULL;

	array_for_each(key, hist->spec.keys, hist->spec.nr_keys) {
		autofree char *before = NULL, *value = NULL;

		if (*key == DIM_DSO || *key == DIM_SYMBOL || *key == DIM_SRCLINE)
			continue;
		before = text;
		value = hist_key_text(&entry, *key);
		text = mem_format("%s%s%s", before ?: "", before ? ", " : "", value);
	}
	return text ?: mem_strdup("all");
}

/*
 * Recursion would give each depth a path of its own, so a function keeps only its outermost frame.
 * The leaf always stays, since it has the self time.
 */
static void add_path(struct rewriter *rewriter, const struct stack *stack)
{
	const struct hist *hist = rewriter->hist;
	autofree char *group = group_text(hist, stack);
	uint32_t *root = rewriter->frames + stack->depth, *leaf = root;
	struct stack path = stack_blank();

	*root = profile_add_marker(rewriter->set.paths, group);
	for (size_t i = depth_without_startup(hist->profile, stack); i--;) {
		uint32_t label = rewriter->labels[stack->frames[i]];

		if (i && rewriter->is_skipped[stack->frames[i]]) {
			rewriter->set.skips_unresolved = true;
			continue;
		}
		if (rewriter->seen[label] != stack || (!i && label != *leaf))
			*--leaf = label;
		rewriter->seen[label] = stack;
	}
	path.frames = leaf;
	path.depth = root + 1 - leaf;
	counts_add(profile_add_stack(rewriter->set.paths, &path),
		   &stack->counts[hist->spec.first_event], 1);
}

static void add_labels(struct rewriter *rewriter)
{
	const struct profile *profile = rewriter->hist->profile;

	for (size_t i = 0; i < profile->nr_frames; i++) {
		autofree char *label =
			short_name(hist_label(rewriter->hist, profile->frames[i]), 0);

		rewriter->labels[i] = profile_add_frame(
			rewriter->set.paths,
			&(struct frame){ .name = label, .kind = profile->frames[i]->kind });
	}
}

static void pin_labels(struct rewriter *rewriter)
{
	const struct profile *profile = rewriter->hist->profile;
	struct path_set *set = &rewriter->set;

	set->is_pinned = mem_alloc(set->paths->nr_frames, sizeof(*set->is_pinned));
	for (size_t i = 0; i < profile->nr_frames; i++) {
		const struct frame *frame = profile->frames[i];

		set->is_pinned[rewriter->labels[i]] |=
			is_asked_for(rewriter->hist, i) ||
			(!frame->object && !frame_is_unresolved(frame));
	}
}

struct path_set path_set_build(struct hist *hist)
{
	const struct profile *profile = hist->profile;
	autofree uint32_t *labels = mem_alloc(profile->nr_frames, sizeof(*labels));
	autofree bool *is_skipped = mem_alloc(profile->nr_frames, sizeof(*is_skipped));
	autofree const struct stack **seen = mem_alloc(profile->nr_frames, sizeof(struct stack *));
	autofree uint32_t *frames = mem_alloc(profile_max_depth(profile) + 1, sizeof(*frames));
	struct rewriter rewriter = { hist,   { .paths = profile_like(profile) },
				     labels, is_skipped,
				     seen,   frames };

	add_labels(&rewriter);
	skip_unresolved(&rewriter);
	pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
		if (stack->counts[hist->spec.first_event].samples &&
		    hist_filter_allows_stack(&hist->spec.filter, hist->allowed, stack, true))
			add_path(&rewriter, stack);
	}
	pin_labels(&rewriter);
	return rewriter.set;
}

void path_set_release(struct path_set *set)
{
	profile_free(set->paths);
	free(set->is_pinned);
}
