#include "model/calltree.h"

#include "util/mem.h"

#include <string.h>

static int compare_paths(const void *left, const void *right)
{
	const struct call_path *a = left, *b = right;

	for (size_t i = 0; i < MIN(a->length, b->length); i++) {
		if (a->names[i] != b->names[i])
			return COMPARE((uintptr_t)a->names[i], (uintptr_t)b->names[i]);
	}
	return COMPARE(a->length, b->length);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;

	return COMPARE(b->weight.period, a->weight.period) ?: strcmp(*a->names, *b->names);
}

/* Sorted paths share what their first and their last share. */
static size_t shared_length(const struct call_path *first, const struct call_path *last,
			    size_t from)
{
	while (from < first->length && first->names[from] == last->names[from])
		from++;
	return from;
}

/* The paths are sorted, and agree in their first `depth` names. */
static void grow(struct call_node *node, const struct call_path *paths, size_t count, size_t depth)
{
	size_t capacity = 0, at = 0;

	for (; at < count && paths[at].length == depth; at++)
		counts_add(&node->own, &paths[at].count, 1);
	node->weight = node->own;
	for (size_t end = at; at < count; at = end) {
		struct call_node child = { .names = paths[at].names + depth };

		while (end < count && paths[end].names[depth] == *child.names)
			end++;
		child.length = shared_length(&paths[at], &paths[end - 1], depth) - depth;
		grow(&child, paths + at, end - at, depth + child.length);
		counts_add(&node->weight, &child.weight, 1);
		*array_push(node->children, node->nr_children, capacity) = child;
	}
	mem_sort(node->children, node->nr_children, sizeof(*node->children), heaviest_first);
}

struct call_node calltree_build(struct call_path *paths, size_t count)
{
	struct call_node root = { 0 };

	mem_sort(paths, count, sizeof(*paths), compare_paths);
	grow(&root, paths, count, 0);
	return root;
}

void calltree_release(struct call_node *root)
{
	for (size_t i = 0; i < root->nr_children; i++)
		calltree_release(&root->children[i]);
	free(root->children);
}

struct count call_node_below(const struct call_node *node)
{
	return (struct count){ node->weight.samples - node->own.samples,
			       node->weight.period - node->own.period };
}

struct call_level call_node_level(const struct call_node *node, struct count base,
				  uint64_t judged_by, double percent, size_t limit)
{
	struct call_level level = { .rest = base };

	for (; level.shown < MIN(node->nr_children, limit ?: SIZE_MAX); level.shown++) {
		struct count weight = node->children[level.shown].weight;

		if ((double)weight.period * 100 < (double)judged_by * percent)
			break;
		level.rest.samples -= weight.samples;
		level.rest.period -= weight.period;
	}
	return level;
}
