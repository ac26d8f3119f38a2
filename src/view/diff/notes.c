#include "view/diff/notes.h"

#include "view/text/notes.h"

#include <math.h>
#include <string.h>

/* Windows whose lengths differ by less than this part count as equally long. */
#define SAME_LENGTH 0.01

static void print_side(FILE *out, const char *label, const char *name,
		       const struct snapshot *snapshot)
{
	print_escaped(out, "%s %s, ", label, name);
	notes_print_length(out, snapshot);
	fprintf(out, " from %s.", wall_text(snapshot->wall_ns, WALL_DATE).text);
	notes_end_headline(out, snapshot);
	notes_print_major_losses(out, "  ", snapshot);
	notes_print_filter(out, "  ", snapshot);
}

static void print_left_out(FILE *out, const char *side, const struct left_out *events)
{
	if (!events->count)
		return;
	fprintf(out, "Left out of %s: the samples of", side);
	for (size_t i = 0; i < events->count; i++)
		print_escaped(out, "%s %s", i ? "," : "", events->names[i]);
	fputs(".\n", out);
}

static void print_scale(FILE *out, const struct diff *diff)
{
	if (fabs(diff_length_ratio(diff) - 1) < SAME_LENGTH)
		return;
	if (diff->scaled)
		fprintf(out, "Times before are scaled to the length of after (%.4gx).\n",
			diff->scale);
	else
		fputs("Totals are compared as they are; --scale compares rates.\n", out);
}

static bool are_the_same(const struct left_out *a, const struct left_out *b)
{
	size_t same = 0;

	while (same < a->count && same < b->count && strcmp(a->names[same], b->names[same]) == 0)
		same++;
	return same == a->count && same == b->count;
}

void diff_notes_print(FILE *out, const struct diff *diff)
{
	const struct snapshot *before = diff->sides[SIDE_BEFORE], *after = diff->sides[SIDE_AFTER];

	print_side(out, "Before:", diff->names[SIDE_BEFORE], before);
	print_side(out, "After: ", diff->names[SIDE_AFTER], after);
	print_scale(out, diff);
	if (diff_lacks_self(diff) &&
	    (before->measured.runtime & after->measured.runtime & CLASS_BIT(CLASS_WORKQUEUE)))
		fputs("Work items are compared by their total runtimes, which include sleep.\n",
		      out);
	if (before->blame && after->blame && before->blame->min_ns != after->blame->min_ns)
		fprintf(out, "Blame is of waits from %s before, but from %s after.\n",
			time_text(before->blame->min_ns).text,
			time_text(after->blame->min_ns).text);
	if (are_the_same(&diff->left_out[SIDE_BEFORE], &diff->left_out[SIDE_AFTER])) {
		print_left_out(out, "both", &diff->left_out[SIDE_BEFORE]);
		return;
	}
	print_left_out(out, "before", &diff->left_out[SIDE_BEFORE]);
	print_left_out(out, "after", &diff->left_out[SIDE_AFTER]);
}
