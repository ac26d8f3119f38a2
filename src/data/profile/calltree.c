#include "data/profile/calltree.h"

#include "util/mem.h"

#include <string.h>

static int heaviest_first(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;

	return COMPARE(b->weight.period, a->weight.period)
		       ?: strcmp(call_path_name(&a->run, 0), call_path_name(&b->run, 0));
}

static size_t shared_length(const struct call_path *paths, size_t count, size_t from)
{
	size_t shared = paths->length;

	for (size_t i = 1; i < count; i++) {
		size_t at = from;

		while (at < MIN(shared, paths[i].length) &&
		       call_path_name(&paths[i], at) == call_path_name(paths, at))
			at++;
		shared = at;
	}
	return shared;
}

static uintptr_t name_at(const struct call_path *path, size_t depth)
{
	return depth < path->length ? (uintptr_t)call_path_name(path, depth) : 0;
}

static void swap(struct call_path *a, struct call_path *b)
{
	struct call_path first = *a;

	*a = *b;
	*b = first;
}

/* Three-way partition on the frame at `depth`. The paths equal to the pivot are [*first, *end). */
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

struct growth {
	struct call_node *node;
	size_t depth; /* the length of the paths' common prefix */
	uint64_t min_period;
};

static void grow(struct growth growth, struct call_path *paths, size_t count);

static struct count weight_of(const struct call_path *paths, size_t count)
{
	struct count weight = { 0 };

	for (size_t i = 0; i < count; i++)
		counts_add(&weight, paths[i].count, 1);
	return weight;
}

static void add_child(struct growth *parent, struct call_path *paths, size_t count)
{
	struct call_node child = { .run = *paths, .weight = weight_of(paths, count) };
	size_t shared = shared_length(paths, count, parent->depth);

	child.run.first += (ptrdiff_t)parent->depth * child.run.step;
	child.run.length = shared - parent->depth;
	if (child.weight.period >= parent->min_period)
		grow((struct growth){ &child, shared, parent->min_period }, paths, count);
	*array_push(parent->node->children, parent->node->nr_children) = child;
}

/* A three-way radix quicksort. Sorting whole paths would compare their prefixes again and again. */
static void branch(struct growth *growth, struct call_path *paths, size_t count)
{
	for (size_t first, end; count; paths += end, count -= end) {
		partition(paths, count, growth->depth, &first, &end);
		branch(growth, paths, first);
		if (paths[first].length == growth->depth)
			growth->node->own = weight_of(paths + first, end - first);
		else
			add_child(growth, paths + first, end - first);
	}
}

static void grow(struct growth growth, struct call_path *paths, size_t count)
{
	struct call_node *node = growth.node;

	branch(&growth, paths, count);
	if (!node->nr_children)
		return;
	node->children = mem_shrink(node->children, node->nr_children, sizeof(*node));
	qsort(node->children, node->nr_children, sizeof(*node), heaviest_first);
}

struct call_node calltree_build(struct call_path *paths, size_t count, uint64_t min_period)
{
	struct call_node root = { .weight = weight_of(paths, count) };

	grow((struct growth){ &root, 0, min_period }, paths, count);
	return root;
}

void calltree_release(struct call_node *root)
{
	array_for_each(child, root->children, root->nr_children)
		calltree_release(child);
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
