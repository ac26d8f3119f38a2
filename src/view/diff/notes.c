#include "view/diff/notes.h"

#include "util/mem.h"
#include "util/text.h"
#include "view/text/notes.h"

static void print_left_out(FILE *out, const struct diff *diff, enum side side)
{
	const struct left_out *events = &diff->left_out[side];

	if (!events->count)
		return;
	fprintf(out, "Left out of %s: the samples of", side == SIDE_BEFORE ? "before" : "after");
	for (size_t i = 0; i < events->count; i++) {
		autofree char *name = text_escape(events->names[i]);

		fprintf(out, "%s %s", i ? "," : "", name);
	}
	fputs(".\n", out);
}

void diff_notes_print(FILE *out, const struct diff *diff)
{
	notes_print_sides(out, diff);
	for (enum side side = 0; side < SIDES; side++)
		print_left_out(out, diff, side);
}
