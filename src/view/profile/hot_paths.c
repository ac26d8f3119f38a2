#include "view/profile/hot_paths.h"

#include "util/mem.h"

/* In percent. The first at which the lines fit is used. */
static const double thresholds[] = { 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2,	2.5, 3, 3.5,
				     4,	  5,	6, 8,	 10,  15,   20, 30,  50 };

/* One attempt at turning the tree into lines. */
struct picker {
	struct hot_paths *hot;
	size_t unfolded;	 /* how many frames before each needed line get a line too */
	struct hot_line *passed; /* the frames since the last line, whose names end `callers` */
	size_t nr_passed;
};

static void pass_frame(struct picker *picker, const struct hot_line *line)
{
	*array_push(picker->hot->callers, picker->hot->nr_callers) = line->name;
	*array_push(picker->passed, picker->nr_passed) = *line;
}

static void add_line(struct picker *picker, const struct hot_line *line)
{
	struct hot_paths *hot = picker->hot;
	size_t folded = picker->nr_passed - MIN(picker->unfolded, picker->nr_passed);
	size_t first = hot->count;

	for (size_t i = folded; i < picker->nr_passed; i++)
		*array_push(hot->lines, hot->count) = picker->passed[i];
	*array_push(hot->lines, hot->count) = *line;
	hot->lines[first].first_via = hot->nr_callers - picker->nr_passed;
	hot->lines[first].nr_via = folded;
	picker->nr_passed = 0;
}

static size_t count_hot_children(const struct hot_paths *hot, const struct call_node *node)
{
	size_t count = 0;

	while (count < node->nr_children &&
	       (double)node->children[count].weight.period >= hot->min_period)
		count++;
	return count;
}

/* Whether the path has lost as much since the line above as a branch would have to weigh. */
static bool thins_out(const struct hot_paths *hot, const struct call_node *callee)
{
	return (double)(hot->lines[hot->count - 1].period - callee->weight.period) >=
	       hot->min_period;
}

static bool is_in_kernel(const struct hot_paths *hot, const struct call_node *node, size_t at)
{
	return hot->set.paths->frames[call_path_frame(&node->run, at)]->kind == FRAME_KERNEL;
}

/* A frame inside a branch needs a line where the path forks, thins out, ends or leaves user space.
 */
static bool needs_line(const struct hot_paths *hot, const struct call_node *node, size_t at)
{
	bool is_user = !is_in_kernel(hot, node, at);

	if (hot->set.is_pinned[call_path_frame(&node->run, at)])
		return true;
	if (at + 1 < node->run.length)
		return is_user && is_in_kernel(hot, node, at + 1);
	return count_hot_children(hot, node) != 1 || thins_out(hot, node->children) ||
	       (is_user && is_in_kernel(hot, node->children, 0));
}

static void pick_node(struct picker *picker, const struct call_node *node, enum hot_kind kind,
		      size_t level)
{
	const struct hot_paths *hot = picker->hot;
	size_t branches = count_hot_children(hot, node);

	for (size_t i = 0; i < node->run.length; i++, kind = HOT_CALLEE) {
		bool is_last = i + 1 == node->run.length;
		struct hot_line line = { call_path_name(&node->run, i), kind, level,
					 node->weight.period,
					 .own_period = is_last ? node->own.period : 0 };

		if (kind != HOT_CALLEE || needs_line(hot, node, i))
			add_line(picker, &line);
		else
			pass_frame(picker, &line);
	}
	if (branches == 1)
		pick_node(picker, node->children, HOT_CALLEE, level);
	for (size_t i = 0; branches > 1 && i < branches; i++)
		pick_node(picker, &node->children[i],
			  i + 1 < branches ? HOT_BRANCH : HOT_LAST_BRANCH, level + 1);
}

/* Returns the number of lines. */
static size_t pick_lines(struct hot_paths *hot, const struct call_node *root, size_t unfolded)
{
	struct picker picker = { hot, .unfolded = unfolded };

	hot->count = hot->nr_callers = 0;
	for (size_t i = 0, groups = count_hot_children(hot, root); i < groups; i++)
		pick_node(&picker, &root->children[i], HOT_GROUP, 0);
	free(picker.passed);
	return hot->count;
}

static size_t deepest_level(const struct hot_paths *hot)
{
	size_t level = 0;

	array_for_each(line, hot->lines, hot->count)
		level = MAX(level, line->level);
	return level;
}

/* Shows as many paths as fit, and then uses the lines that are left for the frames along them. */
static void fit_lines(struct hot_paths *hot, const struct call_node *root, size_t max_lines,
		      size_t max_level)
{
	size_t unfolded = 0;

	array_for_each(percent, thresholds, ARRAY_SIZE(thresholds)) {
		hot->min_period = (double)root->weight.period * *percent / 100;
		if (pick_lines(hot, root, 0) <= max_lines && deepest_level(hot) <= max_level)
			break;
	}
	while (unfolded < max_lines && pick_lines(hot, root, unfolded + 1) <= max_lines)
		unfolded++;
	pick_lines(hot, root, unfolded);
}

struct hot_paths hot_paths_build(struct hist *hist, size_t max_lines, size_t max_level)
{
	struct hot_paths hot = { .set = path_set_build(hist) };
	const struct profile *paths = hot.set.paths;
	autofree const char **names = mem_alloc(paths->nr_frames, sizeof(*names));
	autofree struct call_path *all = mem_alloc(paths->nr_stacks, sizeof(*all));
	struct call_node root;

	for (size_t i = 0; i < paths->nr_frames; i++)
		names[i] = paths->frames[i]->name;
	for (size_t i = 0; i < paths->nr_stacks; i++) {
		const struct stack *stack = paths->stacks[i];

		all[i] = (struct call_path){ names, stack->frames + stack->depth - 1, stack->counts,
					     stack->depth, -1 };
	}
	root = calltree_build(
		all, paths->nr_stacks,
		(uint64_t)((double)profile_total(paths, 0).period * *thresholds / 100));
	fit_lines(&hot, &root, max_lines, max_level);
	calltree_release(&root);
	return hot;
}

void hot_paths_release(struct hot_paths *hot)
{
	free(hot->lines);
	free(hot->callers);
	path_set_release(&hot->set);
}
