/* The page of one symbol: its callers and its callees, as collapsible trees. */
#include "data/profile/short_name.h"
#include "tui/state.h"
#include "util/hash.h"
#include "util/mem.h"
#include "util/text.h"

/* Approximates the Profile tab's decay, which halves a count in about five refreshes. */
#define RECENT_WINDOWS 8

#define SHARE_WIDTH 10 /* with the mark before it */
#define MIN_NAME_WIDTH 24

struct trees {
	const struct screen *screen;
	const struct level *level;
	struct list *list;
	struct names names;
	const char **labels[RECENT_WINDOWS];	  /* of each profile's frames */
	struct profile *narrowed[RECENT_WINDOWS]; /* see hist_filter_select() */
	size_t nr_profiles;
	struct call_path *paths[2]; /* callers, then callees */
	size_t count;
	uint64_t whole; /* the period of all samples */
	uint64_t length_ns;
};

static bool is_symbol(const struct subject *symbol, const struct frame *frame)
{
	return text_compare(frame->name, symbol->row.name) == 0 &&
	       (!symbol->object || text_compare(frame->object, symbol->object) == 0);
}

/* Interns the frames' names, so that equal names are one pointer even across profiles. */
static const char **labels_of(struct trees *trees, const struct profile *profile)
{
	const char **labels = mem_alloc(profile->nr_frames, sizeof(*labels));

	for (size_t i = 0; i < profile->nr_frames; i++) {
		autofree char *label = frame_label(profile->frames[i], false);

		labels[i] = names_add(&trees->names, label);
	}
	return trees->labels[trees->nr_profiles++] = labels;
}

static struct call_path path_of(const char *const *labels, const struct stack *stack, size_t from,
				bool outwards)
{
	uint32_t length = outwards ? stack->depth - 1 - from : from;
	int32_t step = outwards ? 1 : -1;

	return (struct call_path){ labels, stack->frames + from + (length ? step : 0),
				   stack->counts, length, step };
}

/* If the symbol is recursive, both trees begin at its outermost frame. */
static void add_stack(struct trees *trees, const struct profile *profile, const char *const *labels,
		      const struct stack *stack)
{
	size_t at = stack->depth;

	trees->whole += stack->counts->period;
	while (at && !is_symbol(&trees->level->subject, stack_frame(profile, stack, at - 1)))
		at--;
	if (!at || !stack->counts->samples)
		return;
	for (size_t side = 0; side < 2; side++) {
		size_t count = trees->count;

		*array_push(trees->paths[side], count) = path_of(labels, stack, at - 1, side == 0);
	}
	trees->count++;
}

static void add_window(struct trees *trees, const struct snapshot *window)
{
	const struct level *detail = intake_detail(trees->screen);
	const struct hist_spec *spec = &trees->screen->profile_spec;
	const struct profile *profile = window ? window->profile : NULL;
	const char **labels;

	if (!profile)
		return;
	if (!detail)
		trees->narrowed[trees->nr_profiles] =
			hist_filter_select(&spec->filter, profile, spec->children);
	profile = trees->narrowed[trees->nr_profiles] ?: profile;
	labels = labels_of(trees, profile);
	trees->length_ns += snapshot_length(window);
	pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
		if (detail ? detail_has_stack(trees->screen, &detail->subject, stack)
			   : !hist_filter_hides_comm(&spec->filter, stack))
			add_stack(trees, profile, labels, stack);
		else if (!detail)
			trees->whole += stack->counts->period;
	}
}

static void gather(struct trees *trees)
{
	const struct screen *screen = trees->screen;
	size_t index = history_place(&screen->history, screen->shown);
	bool of_detail = intake_detail(screen);

	add_window(trees, of_detail ? shown_detail(screen) : shown_tab(screen));
	if (of_detail || screen->shows_totals || screen->zero || !screen->shown)
		return;
	for (size_t back = 1; back <= MIN(index, RECENT_WINDOWS - 1); back++) {
		const struct history_entry *entry = screen->history.at[index - back];

		if (entry->dropped || !entry->window->profile)
			break;
		add_window(trees, entry->window);
	}
}

static size_t toggled_at(const struct level *level, uint64_t id)
{
	size_t at = 0;

	while (at < level->nr_toggled && level->toggled[at] != id)
		at++;
	return at;
}

void symbol_page_toggle(struct level *level, uint64_t id)
{
	size_t at = toggled_at(level, id);

	if (at < level->nr_toggled)
		level->toggled[at] = level->toggled[--level->nr_toggled];
	else
		*array_push(level->toggled, level->nr_toggled) = id;
}

/* Escaped, and to be freed. */
static char *name_text(const struct trees *trees, const char *label, int indent)
{
	autofree char *escaped = text_escape(label);

	return short_name_fit(
		escaped, MAX(trees->screen->terminal.width - indent - SHARE_WIDTH, MIN_NAME_WIDTH));
}

static void add_branch(struct trees *trees, const struct call_node *node, uint64_t id, int indent)
{
	const struct level *level = trees->level;
	bool has_more = node->run.length > 1 || node->nr_children;
	autofree char *name = name_text(trees, call_path_name(&node->run, 0), indent);
	bool open;

	id = hash_with_text(id, call_path_name(&node->run, 0));
	open = level->expanded != (toggled_at(level, id) < level->nr_toggled);
	list_add(trees->list, has_more ? SUBJECT_BRANCH : SUBJECT_NONE, id, NULL,
		 mem_format("%*s%c %6.2f%% %s", indent, "",
			    !has_more ? ' '
			    : open    ? '-'
				      : '+',
			    percent_of(node->weight.period, trees->whole), name));
	for (size_t i = 1; open && i < node->run.length; i++) {
		autofree char *next = name_text(trees, call_path_name(&node->run, i), indent);

		id = hash_with_text(id, call_path_name(&node->run, i));
		list_add(trees->list, SUBJECT_NONE, id, NULL,
			 mem_format("%*s%s", indent + SHARE_WIDTH, "", next));
	}
	for (size_t i = 0; open && i < node->nr_children; i++)
		add_branch(trees, &node->children[i], id, indent + 2);
}

void symbol_page(struct screen *screen, const struct level *level)
{
	struct trees trees = { .screen = screen, .level = level, .list = &screen->list };
	struct call_node roots[2];

	gather(&trees);
	for (size_t side = 0; side < 2; side++)
		roots[side] = calltree_build(trees.paths[side], trees.count, 0);
	screen->list.titles = mem_format(
		"%.2f%% with its callees and %.2f%% by itself, of the samples in %s",
		percent_of(roots[1].weight.period, trees.whole),
		percent_of(roots[1].own.period, trees.whole), time_text(trees.length_ns).text);
	for (size_t side = 0; side < 2; side++) {
		list_print(trees.list, STYLE_STRONG, "%s%s", side ? "Callees" : "Callers",
			   roots[side].nr_children ? "" : ": none");
		for (size_t i = 0; i < roots[side].nr_children; i++)
			add_branch(&trees, &roots[side].children[i], side, 0);
		calltree_release(&roots[side]);
		free(trees.paths[side]);
	}
	for (size_t i = 0; i < trees.nr_profiles; i++) {
		free(trees.labels[i]);
		profile_free(trees.narrowed[i]);
	}
	names_free(&trees.names);
}
