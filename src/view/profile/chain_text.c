#include "view/profile/chain_text.h"

#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/text/notes.h"

#include <inttypes.h>

#define MARGIN "            "
#define STEM_MARGIN MARGIN "   "
#define FLAT_MARGIN "                "
#define INDENT "          "

struct printer {
	FILE *out;
	const struct chain_style *style;
	uint64_t total;
	const char *separator; /* of folded frames */
};

/* A node, and its path from the root. */
struct trail {
	const struct call_node *node;
	const struct trail *up;
};

struct short_text chain_value_text(enum chain_value value, struct count count, uint64_t of)
{
	struct short_text out;

	if (value == VALUE_PERCENT)
		snprintf(out.text, sizeof(out.text), "%.2f%%", percent_of(count.period, of));
	else
		snprintf(out.text, sizeof(out.text), "%" PRIu64,
			 value == VALUE_COUNT ? count.samples : count.period);
	return out;
}

/* Returns whether it printed anything. In the fractal layout, `base` is 100%. */
static bool print_level(const struct printer *printer, const struct call_node *node,
			struct count base, const char *margin)
{
	bool fractal = printer->style->layout == CHAIN_FRACTAL;
	uint64_t of = fractal ? base.period : printer->total;
	struct call_level level =
		call_node_level(node, base, fractal ? call_node_below(node).period : printer->total,
				printer->style->threshold, printer->style->limit);
	bool has_rest = fractal && level.shown && level.rest.period;

	for (size_t i = 0; i < level.shown; i++) {
		const struct call_node *child = &node->children[i];
		bool last = i + 1 == level.shown && !has_rest;
		autofree char *deeper = mem_format("%s%c" INDENT, margin, last ? ' ' : '|');

		fprintf(printer->out, "%s|" INDENT "\n", margin);
		print_escaped(printer->out, "%s%c--%s--%s\n", margin, last ? ' ' : '|',
			      chain_value_text(printer->style->value, child->weight, of).text,
			      call_path_name(&child->run, 0));
		for (size_t name = 1; name < child->run.length; name++)
			print_escaped(printer->out, "%s%s\n", deeper,
				      call_path_name(&child->run, name));
		print_level(printer, child, call_node_below(child), deeper);
	}
	if (has_rest)
		fprintf(printer->out, "%s --%s--[...]\n", margin,
			chain_value_text(printer->style->value, level.rest, of).text);
	return level.shown;
}

/* Prints the frames that all of the row's samples share, without a percentage, and the rest. */
static bool print_stem(const struct printer *printer, const struct call_node *stem,
		       const char *implied)
{
	size_t first = call_path_name(&stem->run, 0) == implied;
	size_t end = printer->style->limit ? MIN(stem->run.length, first + printer->style->limit)
					   : stem->run.length;
	bool branches;

	fputs(first < end ? MARGIN "|\n" : "", printer->out);
	for (size_t i = first; i < end; i++)
		print_escaped(printer->out, "%s%s\n", i == first ? MARGIN "---" : STEM_MARGIN,
			      call_path_name(&stem->run, i));
	branches = print_level(printer, stem, stem->weight, first < end ? STEM_MARGIN : MARGIN);
	return branches || first < end;
}

static bool print_graph(const struct printer *printer, const struct call_node *root,
			const char *implied)
{
	bool too_small =
		printer->style->layout == CHAIN_GRAPH &&
		percent_of(root->weight.period, printer->total) < printer->style->threshold;

	if (root->nr_children == 1 && !too_small)
		return print_stem(printer, root->children, implied);
	return print_level(printer, root, root->weight, MARGIN);
}

static void print_trail(const struct printer *printer, const struct trail *trail)
{
	if (!trail->up)
		return;
	print_trail(printer, trail->up);
	for (size_t i = 0; i < trail->node->run.length; i++) {
		autofree char *name = text_escape(call_path_name(&trail->node->run, i));

		if (printer->style->layout == CHAIN_FLAT) {
			fprintf(printer->out, FLAT_MARGIN "%s\n", name);
			continue;
		}
		text_mask_separator(name, printer->separator);
		fprintf(printer->out, "%s%s", i || trail->up->up ? printer->separator : "", name);
	}
}

struct trails {
	struct trail **all; /* owns the array and each trail */
	size_t count;
};

static void gather(struct trails *trails, const struct call_node *node, const struct trail *up)
{
	struct trail *trail = mem_new(struct trail, node, up);

	*array_push(trails->all, trails->count) = trail;
	array_for_each(child, node->children, node->nr_children)
		gather(trails, child, trail);
}

static int largest_self_first(const void *left, const void *right)
{
	return COMPARE((*(struct trail *const *)right)->node->own.period,
		       (*(struct trail *const *)left)->node->own.period);
}

/*
 * Prints each path at which samples end, the heaviest first: one frame on a line if flat, or one
 * path on a line if folded. As in perf, a flat path's value includes the longer paths below it.
 */
static void print_paths(const struct printer *printer, const struct call_node *root)
{
	bool flat = printer->style->layout == CHAIN_FLAT;
	struct trails trails = { 0 };

	gather(&trails, root, NULL);
	mem_sort(trails.all, trails.count, sizeof(struct trail *), largest_self_first);
	for (size_t i = 0; i < MIN(trails.count, printer->style->limit ?: SIZE_MAX); i++) {
		const struct call_node *node = trails.all[i]->node;
		struct count count = flat ? node->weight : node->own;

		if (!node->own.samples ||
		    percent_of(node->own.period, printer->total) < printer->style->threshold)
			break;
		fprintf(printer->out, flat ? "           %s\n" : "%s ",
			chain_value_text(printer->style->value, count, printer->total).text);
		print_trail(printer, trails.all[i]);
		fputc('\n', printer->out);
	}
	for (size_t i = 0; i < trails.count; i++)
		free(trails.all[i]);
	free(trails.all);
}

/* A fractal threshold is relative to the parent, so it prunes nothing. The -1 covers rounding. */
uint64_t chain_min_period(const struct chain_style *style, uint64_t total)
{
	uint64_t period = (uint64_t)((double)total * style->threshold / 100);

	return style->layout == CHAIN_FRACTAL ? 0 : MAX(period, 1) - 1;
}

void chain_print(FILE *out, const struct hist_style *style, const struct call_node *root,
		 uint64_t total, const char *implied)
{
	struct printer printer = { out, &style->chains, total, style->separator ?: ";" };

	if (style->chains.layout == CHAIN_FLAT || style->chains.layout == CHAIN_FOLDED)
		print_paths(&printer, root);
	else if (print_graph(&printer, root, implied))
		fputc('\n', out);
}
