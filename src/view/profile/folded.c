/* Folded stacks, as flame graph tools read them: COMM;ROOT;...;LEAF WEIGHT. */
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/text/notes.h"

#include <inttypes.h>

/* Merges the stacks that have the same comm and function names. The caller frees the result. */
static struct profile *merge_by_names(const struct profile *profile)
{
	autofree uint32_t *indexes = mem_alloc(profile->nr_frames, sizeof(*indexes));
	struct profile *lines = profile_like(profile);
	bool marks_states = strcmp(profile->events.at->name, EVENT_WALL) == 0;
	uint32_t frames[MAX_FRAMES + 1];

	for (size_t i = 0; i < profile->nr_frames; i++) {
		autofree char *label = frame_label(profile->frames[i], false);
		autofree char *name = text_escape(label);

		text_mask_separator(name, ";");
		indexes[i] = profile_add_marker(lines, name);
	}
	pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
		struct stack line = stack_blank();

		if (marks_states && stack->state != STATE_RUNNING)
			frames[line.depth++] = profile_add_marker(
				lines, stack->state == STATE_ASLEEP ? "[asleep]" : "[waiting]");
		for (size_t i = 0; i < stack->depth; i++)
			frames[line.depth++] = indexes[stack->frames[i]];
		line.comm = stack->comm;
		line.frames = frames;
		counts_add(profile_add_stack(lines, &line), stack->counts, lines->events.count);
	}
	return lines;
}

/*
 * A line's weight is the sum of its periods, because sampling by frequency makes them vary widely.
 * For an event with a fixed period, dividing by that period gives the number of samples.
 * Time off the CPU is in microseconds.
 */
static uint64_t weight_of(const struct perf_event *event, struct count count)
{
	uint64_t unit = perf_event_has_sleeps(event) ? NS_PER_US : event->period ?: 1;

	return MAX(count.period / unit + (count.period % unit > (unit - 1) / 2), 1);
}

static void print_line(FILE *out, const struct profile *lines, const struct stack *line)
{
	autofree char *comm = text_escape(line->comm);

	text_mask_separator(comm, ";");
	fputs(comm, out);
	for (size_t i = line->depth; i--;)
		fprintf(out, ";%s", stack_frame(lines, line, i)->name);
	fprintf(out, " %" PRIu64 "\n", weight_of(lines->events.at, *line->counts));
}

static void print(const struct view *view, const struct page *page)
{
	struct profile *lines = merge_by_names(page->snapshot->profile);

	for (size_t i = 0; i < lines->nr_stacks; i++) {
		if (lines->stacks[i]->counts->samples)
			print_line(view->out, lines, lines->stacks[i]);
	}
	if (lines->events.count > 1 && !view->pages)
		log_note("Left out: every event but %s, since a folded line has one count.",
			 lines->events.at->name);
	notes_print_losses(stderr, page->snapshot);
	profile_free(lines);
}

const struct format format_folded = {
	.name = "folded", .extension = ".folded", .every_stack = true, .print = print
};
