#include "model/calltree.h"

#include "util/mem.h"

#include <string.h>

static int heaviest_first(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;

	return COMPARE(b->weight.period, a->weight.period) ?: strcmp(*a->names, *b->names);
}

static size_t shared_length(const struct call_path *paths, size_t count, size_t from)
{
	size_t shared = paths->length;

	for (size_t i = 1; i < count; i++) {
		size_t at = from;

		while (at < MIN(shared, paths[i].length) && paths[i].names[at] == paths->names[at])
			at++;
		shared = at;
	}
	return shared;
}

static uintptr_t name_at(const struct call_path *path, size_t depth)
{
	return depth < path->length ? (uintptr_t)path->names[depth] : 0;
}

static void swap(struct call_path *a, struct call_path *b)
{
	struct call_path first = *a;

	*a = *b;
	*b = first;
}

/* Moves the paths that go on as the middle one does to from `*first` to `*end`, the lower before.
 */
static void partition(struct call_path *paths, size_t count, size_t depth, size_t *first,
		      size_t *end)
{
	uintptr_t pivot = name_at(&paths[count / 2], depth);

	for (*first = *end = 0; *end < count;) {
		uintptr_t name = name_at(&paths[*end], depth);

		if (name > pivot)
			swap(&paths[*end], &paths[--count]);
		else if (name < pivot)
			swap(&paths[(*end)++], &paths[(*first)++]);
		else
			++*end;
	}
}

static void grow(struct call_node *node, struct call_path *paths, size_t count, size_t depth);

/* A quicksort by one name. A sort of whole paths would compare their common start over and over. */
static void branch(struct call_node *node, size_t *capacity, struct call_path *paths, size_t count,
		   size_t depth)
{
	for (size_t first, end; count; paths += end, count -= end) {
		struct call_node child = { 0 };

		partition(paths, count, depth, &first, &end);
		branch(node, capacity, paths, first, depth);
		if (paths[first].length == depth) {
			for (size_t i = first; i < end; i++)
				counts_add(&node->own, &paths[i].count, 1);
			continue;
		}
		child.names = paths[first].names + depth;
		child.length = shared_length(paths + first, end - first, depth) - depth;
		grow(&child, paths + first, end - first, depth + child.length);
		counts_add(&node->weight, &child.weight, 1);
		*array_push(node->children, node->nr_children, *capacity) = child;
	}
}

/* The paths agree in their first `depth` names. */
static void grow(struct call_node *node, struct call_path *paths, size_t count, size_t depth)
{
	size_t capacity = 0;

	branch(node, &capacity, paths, count, depth);
	counts_add(&node->weight, &node->own, 1);
	mem_sort(node->children, node->nr_children, sizeof(*node->children), heaviest_first);
}

struct call_node calltree_build(struct call_path *paths, size_t count)
{
	struct call_node root = { 0 };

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
