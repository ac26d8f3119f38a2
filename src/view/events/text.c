#include "view/events/text.h"

#include "model/group.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/text/notes.h"

#include <string.h>

#define CULPRITS_ON_A_LINE 4

char *event_chain_text(const struct trace_event *event)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < event->depth; i++) {
		autofree char *label = frame_label(&event->frames[i], true);

		fprintf(out, "%s%s", i ? " <- " : "", label);
	}
	return text_end(&builder);
}

char *event_blame_text(const struct trace_event *event, size_t max)
{
	uint64_t others_ns = 0;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	for (size_t i = 0; i < MIN(event->nr_culprits, max); i++) {
		const struct row *culprit = &event->culprits[i];

		fprintf(out, "%s%s%s", i ? " + " : "",
			culprit->class == CLASS_THROTTLED ? "throttled:" : "",
			row_label(culprit) ?: ROW_UNKNOWN);
		if (culprit->task.id.tid != NO_ID)
			fprintf(out, ":%d", culprit->task.id.tid);
		fprintf(out, "%s %s", row_members_text(culprit).text,
			time_text(culprit->in_worst_ns).text);
	}
	for (size_t i = max; i < event->nr_culprits; i++)
		others_ns += event->culprits[i].in_worst_ns;
	if (others_ns)
		fprintf(out, " + others %s", time_text(others_ns).text);
	return text_end(&builder);
}

/* A line has room for a few culprits only, so those of one name are summed first. */
static char *short_blame_text(const struct trace_event *event)
{
	autofree struct row *rows = mem_dup(event->culprits, event->nr_culprits * sizeof(*rows));
	struct trace_event summed = { .culprits = rows };

	summed.nr_culprits = rows_sum_by_name(rows, event->nr_culprits);
	event_sort_culprits(&summed);
	return event_blame_text(&summed, CULPRITS_ON_A_LINE);
}

/* "  asleep 205 ms: lock in flock, woken by worker:4712". Not escaped; the caller frees it. */
static char *sleep_text(const struct trace_event *event)
{
	const struct sleep *sleep = &event->row.sleep;
	autofree char *waker = sleep_waker_text(sleep);

	return mem_format("  asleep %s: %s%s%s%s%s%s",
			  time_text(event->end_ns - event->start_ns).text,
			  sleep->idle ? "idle, " : "", sleep_kind_name(sleep->kind),
			  sleep->call ? " in " : "", sleep->call ?: "",
			  sleep->open ? " " : ", woken by ", waker);
}

void event_print_causes(FILE *out, const struct trace_event *event)
{
	autofree char *blame = event->nr_culprits ? short_blame_text(event) : NULL;
	autofree char *chain = event->depth ? event_chain_text(event) : NULL;
	autofree char *sleep = event->state == STATE_ASLEEP ? sleep_text(event) : NULL;

	if (sleep)
		print_escaped(out, "%s", sleep);
	else if (event->row.class == CLASS_TASK && event_has_self(event))
		fprintf(out, "  running, %s of it on a CPU", time_text(event->self_ns).text);
	print_escaped(out, "%s%s%s%s\n", blame ? " = " : "", blame ?: "", chain ? "  " : "",
		      chain ?: "");
}

void event_print_gap(FILE *out, const char *prefix, const struct trace_event *event)
{
	fprintf(out, "%s%s event%s lost here, up to %s\n", prefix, count_text(event->lost).text,
		plural(event->lost), wall_text(event->wall_ns, WALL_MICROSECONDS).text);
}

void events_print_summary(const struct view *view, const struct page *page)
{
	const struct snapshot *snapshot = page->snapshot;
	FILE *out = view->format->for_people ? view->out : stderr;
	uint64_t min_ns = event_states(snapshot->measured.states) & STATE(WAITING)
				  ? snapshot->measured.events_min_ns
				  : snapshot->measured.sleeps_min_ns;

	notes_print_length(out, snapshot);
	fprintf(out, ". %s event%s", count_text(view->events).text, plural(view->events));
	if (min_ns)
		fprintf(out, " of %s or more", time_text(min_ns).text);
	fputc('.', out);
	notes_print_header(out, "", snapshot);
}
