#include "view/profile/hierarchy.h"

#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

/* A row of the flat table, and its position there. */
struct member {
	struct hist_entry *entry;
	size_t rank;
};

/* The members that share the keys up to one level. */
struct group {
	struct member *members; /* by rank */
	size_t count;
	struct count sums[MAX_PERF_EVENTS];
};

struct line {
	struct hist_entry *entry; /* any that has the line's keys */
	size_t level;
	struct count sums[MAX_PERF_EVENTS];
};

struct hierarchy {
	const struct hist_layout *layout;
	struct line *lines;
	size_t count;
};

static int compare_keys(const struct member *a, const struct member *b, enum dimension key)
{
	struct dimension_value left = hist_value(a->entry, key), right = hist_value(b->entry, key);

	return text_compare(left.text, right.text) ?: COMPARE(left.id, right.id) ?: COMPARE(left.start_ns, right.start_ns);
}

static int by_key_and_rank(const void *left, const void *right, void *key)
{
	const struct member *a = left, *b = right;

	return compare_keys(a, b, *(enum dimension *)key) ?: COMPARE(a->rank, b->rank);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	int order = 0;

	for (size_t i = 0; !order && i < MAX_PERF_EVENTS; i++)
		order = COMPARE(b->sums[i].period, a->sums[i].period);
	return order ?: COMPARE(a->members->rank, b->members->rank);
}

/* Under --percent-limit alone, an outer level is judged by its sum, however small its rows are. */
static bool is_shown(const struct hist_layout *layout, const struct group *group, bool is_outer)
{
	const struct hist_table *table = layout->table;
	double limit = layout->view->profile.percent_limit;

	return group->members->rank < table->shown ||
	       (is_outer && limit > 0 && !layout->view->entries &&
		percent_of(group->sums->period, table->totals->period) >= limit);
}

static void add_level(struct hierarchy *hierarchy, struct member *members, size_t count,
		      size_t level)
{
	const struct hist_spec *spec = &hierarchy->layout->table->hist.spec;
	bool is_outer = level + 1 < spec->nr_keys;
	enum dimension key = spec->keys[level];
	autofree struct group *groups = NULL;
	size_t nr_groups = 0;

	qsort_r(members, count, sizeof(*members), by_key_and_rank, &key);
	array_for_each(member, members, count) {
		if (member == members || compare_keys(member - 1, member, key))
			*array_push(groups, nr_groups) = (struct group){ .members = member };
		groups[nr_groups - 1].count++;
		counts_add(groups[nr_groups - 1].sums, member->entry->self, spec->nr_events);
	}
	mem_sort(groups, nr_groups, sizeof(*groups), heaviest_first);
	array_for_each(group, groups, nr_groups) {
		struct line line = { group->members->entry, .level = level };

		if (!is_shown(hierarchy->layout, group, is_outer))
			continue;
		memcpy(line.sums, group->sums, sizeof(line.sums));
		*array_push(hierarchy->lines, hierarchy->count) = line;
		if (is_outer)
			add_level(hierarchy, group->members, group->count, level + 1);
	}
}

void hierarchy_print(struct hist_layout *layout)
{
	struct hist *hist = &layout->table->hist;
	autofree struct member *members = mem_alloc(hist->count, sizeof(*members));
	struct hierarchy hierarchy = { .layout = layout };
	size_t innermost = hist->spec.nr_keys - 1, ordered = 0, printed = 0;

	for (size_t i = 0; i < hist->count; i++)
		members[i] = (struct member){ hist->entries[i], i };
	add_level(&hierarchy, members, hist->count, 0);
	array_for_each(line, hierarchy.lines, hierarchy.count) {
		if (line->level == innermost)
			hist->entries[ordered++] = line->entry;
	}
	if (hierarchy.count)
		hist_layout_print_titles(layout);
	array_for_each(line, hierarchy.lines, hierarchy.count) {
		struct hist_entry sum = { line->entry->stack, line->entry->frame,
					  .self = line->sums };

		hist_layout_print_level(layout, &sum, line->level);
		if (line->level == innermost)
			hist_layout_print_chains(layout, printed++);
	}
	free(hierarchy.lines);
}
