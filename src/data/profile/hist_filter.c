#include "data/profile/hist_filter.h"

#include "data/profile/short_name.h"
#include "model/snapshot.h"
#include "util/mem.h"
#include "util/text.h"

#include <fnmatch.h>

bool hist_filter_picks_rows(const struct hist_filter *filter)
{
	return filter->comms || filter->dsos || filter->symbols;
}

bool hist_filter_drops_samples(const struct hist_filter *filter)
{
	return filter->hides_unresolved || filter->hides_kernel || filter->hides_user ||
	       (filter->is_relative && hist_filter_picks_rows(filter));
}

/* The length of the list's first item. A comma between brackets that close does not end it. */
static size_t item_length(const char *list)
{
	size_t length = 0;
	int depth = 0;

	for (; list[length] && (depth || list[length] != ','); length++)
		depth = MAX(depth + !!strchr("<(", list[length]) - !!strchr(">)", list[length]), 0);
	return depth ? strcspn(list, ",") : length;
}

/* The plain comparison is for names that contain glob characters, like [kernel.kallsyms]. */
static bool list_has(const char *list, const char *name)
{
	for (size_t length; *list; list += length + !!list[length]) {
		autofree char *item = NULL;

		list += strspn(list, " ");
		length = item_length(list);
		if (text_is(name, list, length))
			return true;
		item = memchr(list, '*', length) || memchr(list, '?', length)
			       ? mem_check(strndup(list, length))
			       : NULL;
		if (item && fnmatch(item, name, 0) == 0)
			return true;
	}
	return false;
}

bool hist_filter_fixes_key(const struct hist_filter *filter, enum dimension key)
{
	const char *list = key == DIM_COMM     ? filter->comms
			   : key == DIM_DSO    ? filter->dsos
			   : key == DIM_SYMBOL ? filter->symbols
					       : NULL;

	return list && !list[item_length(list)] && !strpbrk(list, "*?") && !strstr(list, "<>");
}

static bool has_object(const char *list, const struct frame *frame)
{
	const char *path = frame->object ?: ROW_UNKNOWN;

	return list_has(list, path) || list_has(list, basename(path));
}

/* People copy names from the table, so the shortened names match too. */
static bool has_symbol(const char *list, const struct frame *frame)
{
	autofree char *outer = short_name(frame->name, 1), *bare = short_name(frame->name, 0);

	return list_has(list, frame->name) || list_has(list, outer) || list_has(list, bare);
}

bool *hist_filter_frames(const struct hist_filter *filter, const struct profile *profile)
{
	bool *allowed = mem_alloc(profile->nr_frames, sizeof(*allowed));

	for (size_t i = 0; i < profile->nr_frames; i++)
		allowed[i] = (!filter->dsos || has_object(filter->dsos, profile->frames[i])) &&
			     (!filter->symbols || has_symbol(filter->symbols, profile->frames[i]));
	return allowed;
}

bool hist_filter_hides_comm(const struct hist_filter *filter, const struct stack *stack)
{
	return filter->comms && !list_has(filter->comms, stack->comm);
}

bool hist_filter_allows(const struct hist_filter *filter, const bool *frames,
			const struct stack *stack, size_t from_leaf)
{
	return (frames[stack->frames[from_leaf]] && !hist_filter_hides_comm(filter, stack)) ||
	       stack_is_overflow(stack);
}

bool hist_filter_allows_stack(const struct hist_filter *filter, const bool *frames,
			      const struct stack *stack, bool children)
{
	size_t at = 0;

	while (children && at + 1 < stack->depth && !frames[stack->frames[at]])
		at++;
	return hist_filter_allows(filter, frames, stack, at);
}

struct selection {
	const struct hist_filter *filter;
	const struct profile *profile;
	const bool *allowed; /* by frame */
	bool children;
	uint32_t *frames; /* room for the deepest stack */
};

static bool hides_leaf(const struct hist_filter *filter, const struct frame *leaf)
{
	return (leaf->kind == FRAME_KERNEL ? filter->hides_kernel : filter->hides_user) ||
	       (filter->hides_unresolved && frame_is_unresolved(leaf));
}

static void drop_unresolved_callers(const struct selection *selection, struct stack *stack)
{
	uint32_t depth = 0;

	for (size_t i = 0; i < stack->depth; i++) {
		if (!frame_is_unresolved(stack_frame(selection->profile, stack, i)))
			selection->frames[depth++] = stack->frames[i];
	}
	stack->frames = selection->frames;
	stack->depth = depth;
}

static bool select_stack(struct stack *stack, const void *context)
{
	const struct selection *selection = context;
	const struct hist_filter *filter = selection->filter;

	if (stack_is_overflow(stack))
		return true;
	if (hides_leaf(filter, stack_frame(selection->profile, stack, 0)))
		return false;
	if (filter->hides_unresolved)
		drop_unresolved_callers(selection, stack);
	return !filter->is_relative ||
	       hist_filter_allows_stack(filter, selection->allowed, stack, selection->children);
}

struct profile *hist_filter_select(const struct hist_filter *filter, const struct profile *profile,
				   bool children)
{
	autofree uint32_t *frames = NULL;
	autofree bool *allowed = NULL;

	if (!hist_filter_drops_samples(filter))
		return NULL;
	frames = mem_alloc(profile_max_depth(profile), sizeof(*frames));
	allowed = hist_filter_frames(filter, profile);
	return profile_select(profile, select_stack,
			      &(struct selection){ filter, profile, allowed, children, frames });
}

void hist_filter_describe(const struct hist_filter *filter, struct snapshot *snapshot)
{
	filter_describe_key(snapshot, DIM_DSO,
			    filter->hides_kernel ? "user space"
			    : filter->hides_user ? "the kernel"
						 : NULL);
	filter_describe_key(snapshot, DIM_SYMBOL, filter->hides_unresolved ? "with names" : NULL);
	filter_describe_key(snapshot, DIM_COMM, filter->comms);
	filter_describe_key(snapshot, DIM_DSO, filter->dsos);
	filter_describe_key(snapshot, DIM_SYMBOL, filter->symbols);
}
