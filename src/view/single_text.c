#include "view/single_text.h"

#include "model/group.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/notes.h"

#include <string.h>

#define CULPRITS_ON_A_LINE 4

char *single_chain_text(const struct single *single)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < single->depth; i++)
		fprintf(out, "%s%s", i ? " <- " : "", single->frames[i].name);
	return text_end(&builder);
}

char *single_blame_text(const struct single *single, size_t most)
{
	uint64_t others_ns = 0;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < MIN(single->nr_culprits, most); i++) {
		const struct row *culprit = &single->culprits[i];

		fprintf(out, "%s%s%s", i ? " + " : "",
			culprit->class == CLASS_THROTTLED ? "throttled:" : "",
			row_label(culprit) ?: ROW_UNKNOWN);
		if (culprit->tid != ROW_ABSENT)
			fprintf(out, ":%d", culprit->tid);
		fputs(row_members_text(culprit).text, out);
		fprintf(out, " %s", time_text(culprit->in_worst_ns).text);
	}
	for (size_t i = most; i < single->nr_culprits; i++)
		others_ns += single->culprits[i].in_worst_ns;
	if (others_ns)
		fprintf(out, " + others %s", time_text(others_ns).text);
	return text_end(&builder);
}

/* Frees the text. */
static void print_after(FILE *out, const char *lead, char *text)
{
	autofree char *escaped = text_escape(text);

	fprintf(out, "%s%s", lead, escaped);
	free(text);
}

static void print_culprits(FILE *out, const struct single *single)
{
	autofree struct row *rows = mem_alloc(single->nr_culprits, sizeof(*rows));
	struct single summed = { .culprits = memcpy(rows, single->culprits,
						    single->nr_culprits * sizeof(*rows)) };

	summed.nr_culprits = rows_sum_by_name(rows, single->nr_culprits);
	single_sort_culprits(&summed);
	print_after(out, " = ", single_blame_text(&summed, CULPRITS_ON_A_LINE));
}

void single_print_causes(FILE *out, const struct single *single)
{
	if (single->nr_culprits)
		print_culprits(out, single);
	if (single->depth)
		print_after(out, "  ", single_chain_text(single));
	fputc('\n', out);
}

void single_print_gap(FILE *out, const char *prefix, const struct single *single)
{
	fprintf(out, "%s%s event%s lost here, up to %s\n", prefix, count_text(single->lost).text,
		plural(single->lost), fine_time_of_day_text(single->wall_ns).text);
}

void singles_print_summary(const struct view *view, FILE *out, const struct snapshot *snapshot)
{
	uint64_t min_ns = snapshot->measured.singles_min_ns;

	notes_print_length(out, snapshot);
	fprintf(out, ". %s event%s", count_text(view->singles).text, plural(view->singles));
	if (min_ns)
		fprintf(out, " of %s or more", time_text(min_ns).text);
	fputc('.', out);
	notes_print_header(out, "", snapshot);
}
