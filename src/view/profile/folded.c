/* Folded stacks, as flame graph tools read them: COMM;ROOT;...;LEAF WEIGHT. */
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/text/notes.h"

#include <inttypes.h>

struct lines {
	uint32_t *places; /* by frame, its name among those of the lines */
	uint32_t frames[MAX_FRAMES];
};

static bool make_line(struct stack *stack, void *context)
{
	struct lines *lines = context;
	struct stack line = stack_blank();

	for (size_t frame = 0; frame < stack->depth; frame++)
		lines->frames[frame] = lines->places[stack->frames[frame]];
	line.comm = stack->comm;
	line.depth = stack->depth;
	line.frames = lines->frames;
	*stack = line;
	return true;
}

/* Stacks that differ only in addresses or in other keys make one line. */
static void merge_by_names(struct snapshot *snapshot)
{
	struct profile *profile = snapshot->profile;
	autofree uint32_t *places = mem_alloc(profile->nr_frames, sizeof(*places));

	snapshot->profile = profile_like(profile);
	for (size_t i = 0; i < profile->nr_frames; i++) {
		autofree char *name = text_escape(profile->frames[i]->name);

		text_blot(name, ";");
		places[i] = profile_add_marker(snapshot->profile, name);
	}
	profile_convert(snapshot->profile, profile, make_line, &(struct lines){ .places = places });
}

/*
 * Samples of an event at a frequency stand for widely different counts, so a line weighs the sum of
 * its periods. Where the event has a fixed period, that is the unit, which gives the samples.
 */
static uint64_t weight_of(const struct perf_event *event, struct count count)
{
	uint64_t unit = event->period ?: 1;

	return MAX(count.period / unit + (count.period % unit > (unit - 1) / 2), 1);
}

static void print_line(FILE *out, const struct profile *lines, const struct stack *line)
{
	autofree char *comm = text_escape(line->comm);

	text_blot(comm, ";");
	fputs(comm, out);
	for (size_t i = line->depth; i--;)
		fprintf(out, ";%s", stack_frame(lines, line, i)->name);
	fprintf(out, " %" PRIu64 "\n", weight_of(lines->events.at, *line->counts));
}

static void print(const struct view *view, const struct page *page)
{
	const struct profile *lines = page->snapshot->profile;

	for (size_t i = 0; i < lines->nr_stacks; i++) {
		if (lines->stacks[i]->counts->samples)
			print_line(view->out, lines, lines->stacks[i]);
	}
	if (lines->events.count > 1 && !view->pages)
		log_note("Left out: every event but %s, since a folded line has one count.",
			 lines->events.at->name);
	notes_print_losses(stderr, "", page->snapshot);
}

const struct format format_folded = {
	.name = "folded", .ending = ".folded", .regroup = merge_by_names, .print = print
};
