#include "view/text/loss_notes.h"

#include "data/blame/blame.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/text/loss_size.h"
#include "view/text/notes.h"

/* A smaller clock step does not matter to someone who looks up a time in a log. */
#define NOTABLE_STEP_NS ((int64_t)NS_PER_S)

static bool throttling_is_unknown(const struct snapshot *snapshot)
{
	return snapshot->blame && !snapshot->blame->throttling_measured;
}

bool notes_any_loss(const struct snapshot *snapshot)
{
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		if (snapshot->lost[loss])
			return true;
	}
	return throttling_is_unknown(snapshot);
}

static void print_count(FILE *out, const struct snapshot *snapshot, enum loss loss)
{
	uint64_t count = snapshot->lost[loss];

	fprintf(out, "%s %s%s", count_text(count).text, loss_texts[loss].noun, plural(count));
}

static void print_size(FILE *out, struct loss_size size)
{
	if (size.ns)
		fprintf(out, "%s, ", time_text(size.ns).text);
	if (size.percent < 0.1)
		fprintf(out, "under 0.1%% of %s: ", size.whole);
	else
		fprintf(out, "%.1f%% of %s: ", size.percent, size.whole);
}

static void print_files(FILE *out, const struct snapshot *snapshot)
{
	size_t count = 0;

	for (; count < MAX_LOST_FILES && snapshot->lost_files[count]; count++)
		print_escaped(out, "%s%s", count ? ", " : " (", snapshot->lost_files[count]);
	if (count)
		fputs(count == MAX_LOST_FILES && snapshot->lost[LOSS_FILES] > count ? ", ...)"
										    : ")",
		      out);
}

char *notes_loss_text(const struct snapshot *snapshot, enum loss loss)
{
	struct loss_size size = loss_size_of(snapshot, loss);
	struct text_builder builder;
	FILE *out;

	if (!snapshot->lost[loss])
		return NULL;
	out = text_begin(&builder);
	if (size.whole)
		print_size(out, size);
	print_count(out, snapshot, loss);
	if (loss == LOSS_FILES)
		print_files(out, snapshot);
	fprintf(out, " %s", loss_texts[loss].effect);
	return text_end(&builder);
}

/* Only switch events are counted here. "Lost 1 wait" would suggest that all of a wait was lost. */
void notes_end_headline(FILE *out, const struct snapshot *snapshot)
{
	unsigned int all = 0, minor = 0;

	for (enum loss loss = 0; loss < LOSSES; loss++) {
		all += snapshot->lost[loss] != 0;
		minor += loss_is_minor(snapshot, loss);
	}
	if (minor == 1 && loss_is_minor(snapshot, LOSS_SWITCH)) {
		fputs(" Lost ", out);
		print_count(out, snapshot, LOSS_SWITCH);
		fputs(".\n", out);
	} else if (minor) {
		fputs(minor < all ? " Other losses under 0.1%.\n" : " Under 0.1% lost.\n", out);
	} else {
		fputs(notes_any_loss(snapshot) ? "\n" : " Nothing lost.\n", out);
	}
}

static void print_steps(FILE *out, const char *prefix, const struct snapshot *snapshot)
{
	const struct instant *first = NULL;
	autofree char *text = NULL;
	size_t count = 0;

	array_for_each(step, snapshot->steps, snapshot->nr_steps) {
		int64_t ns = snapshot_step_ns(snapshot, step);

		if ((ns <= -NOTABLE_STEP_NS || ns >= NOTABLE_STEP_NS) && !count++)
			first = step;
	}
	if (!first)
		return;
	text = mem_format(
		"The wall clock was set from %s to %s%s. Each time is as the clock then read.",
		wall_text(first->wall_ns - snapshot_step_ns(snapshot, first), WALL_DATE).text,
		wall_text(first->wall_ns, WALL_DATE).text, count > 1 ? ", and again later" : "");
	notes_print_wrapped(out, prefix, text);
}

static void print_losses(FILE *out, const char *margin, const struct snapshot *snapshot,
			 bool minor_too)
{
	autofree char *prefix = mem_format("%sLost: ", margin);
	autofree char *note = mem_format("%sNote: ", margin);

	for (enum loss loss = 0; loss < LOSSES; loss++) {
		autofree char *text = notes_loss_text(snapshot, loss);

		if (text && (minor_too || !loss_is_minor(snapshot, loss)))
			notes_print_wrapped(out, prefix, text);
	}
	if (throttling_is_unknown(snapshot))
		notes_print_wrapped(
			out, prefix,
			"Throttling by CPU quotas was not measured, since this kernel or file does not show it. Any such time is charged to whoever had the CPU.");
	for (enum missing_input input = 0; input < MISSING_INPUTS; input++) {
		if (missing_input_text(snapshot, input))
			notes_print_wrapped(out, note, missing_input_text(snapshot, input));
	}
	print_steps(out, note, snapshot);
}

void notes_print_major_losses(FILE *out, const char *margin, const struct snapshot *snapshot)
{
	print_losses(out, margin, snapshot, false);
}

void notes_print_losses(FILE *out, const struct snapshot *snapshot)
{
	print_losses(out, "", snapshot, true);
}
