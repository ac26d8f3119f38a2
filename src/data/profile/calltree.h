/* Merges call paths into a tree, and picks the branches that reach a threshold. */
#pragma once

#include "data/profile/profile.h"

/* Consecutive frames of a stack, read towards the root or towards the leaf. */
struct call_path {
	const char *const *labels; /* by frame; equal names must be the same pointer */
	const uint32_t *first;
	const struct count *count;
	uint32_t length;
	int32_t step; /* 1 or -1 */
};

static inline uint32_t call_path_frame(const struct call_path *path, size_t at)
{
	return path->first[(ptrdiff_t)at * path->step];
}

static inline const char *call_path_name(const struct call_path *path, size_t at)
{
	return path->labels[call_path_frame(path, at)];
}

/* A node of a radix tree: frames with no branch and no end of a path before the last of them. */
struct call_node {
	struct call_path run;
	struct count own;	    /* of the paths that end here */
	struct count weight;	    /* `own` plus the weights of the children */
	struct call_node *children; /* heaviest first */
	size_t nr_children;
};

/*
 * Reorders the paths. The tree uses their labels and stacks, which must outlive it. A node whose
 * period is under `min_period` gets only its weight and its run.
 */
struct call_node calltree_build(struct call_path *paths, size_t count, uint64_t min_period);
void calltree_release(struct call_node *root);

/* The part of a node's weight that is in its children. */
struct count call_node_below(const struct call_node *node);

struct call_level {
	size_t shown;	   /* how many of the children to show */
	struct count rest; /* the part of the base that is not in those */
};

/*
 * Picks the children with at least `percent` of `judged_by`, and at most `limit` of them unless
 * that is 0. `base` is what the level should add up to.
 */
struct call_level call_node_level(const struct call_node *node, struct count base,
				  uint64_t judged_by, double percent, size_t limit);
