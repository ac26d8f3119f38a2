#include "file/merge_reader.h"

#include "util/hash.h"
#include "util/log.h"
#include "util/units.h"

#include <errno.h>

#define MISSING_SEGMENTS                                                                           \
	"its segments (%s) are not beside it; copy those too, or make one file of them with "      \
	"`kwork record -i FILE -o COPY.kwork'"

struct host_reach {
	UT_hash_handle hh;
	uint64_t end_ns;
	char boot[];
};

static void add_origin(struct origin *all, const struct origin *one)
{
	struct origin before = *all;

	if (one->wall_ns < all->wall_ns)
		*all = *one;
	all->measured = before.measured;
	measured_add(&all->measured, &one->measured);
	all->several_hosts =
		before.several_hosts || one->several_hosts || strcmp(before.host, one->host) != 0;
	all->from_perf = before.from_perf && one->from_perf;
	all->whole_run = false;
}

static const char *clock_problem(const struct recording *recording, const struct span *span)
{
	if (!recording->origin.wall_ns || wall_is_known(recording->origin.wall_ns) ||
	    !span_needs_wall_clock(span))
		return NULL;
	return "has no wall clock, which `perf record -k mono' keeps; give --time in perf's seconds, "
	       "or as offsets like +1,+3";
}

int merge_reader_open(struct merge_reader *merge_reader, const struct file_settings *settings,
		      const struct query *query, struct origin *origin)
{
	size_t count = 0;

	progress_begin(&merge_reader->progress, "Reading", 0);
	/* These print their results meanwhile. */
	merge_reader->progress.hidden |=
		!query->each_window && !query->optional && (query->events || query->interval_ns);
	while (settings->paths[count])
		count++;
	merge_reader->recordings = mem_alloc(count, sizeof(*merge_reader->recordings));
	for (size_t i = 0; i < count; i++) {
		struct recording *recording = &merge_reader->recordings[merge_reader->count++];
		const char *problem;

		recording_open(recording, settings->paths[i], query, settings, count == 1,
			       &merge_reader->progress);
		problem = recording->verdict.problem ?: clock_problem(recording, &settings->span);
		if (problem) {
			progress_end(&merge_reader->progress);
			log_error("%s %s", recording->name, problem);
			return -EINVAL;
		}
		if (!origin->wall_ns)
			*origin = recording->origin;
		else if (recording->origin.wall_ns)
			add_origin(origin, &recording->origin);
	}
	merge_reader->anchored = merge_reader->span = settings->span;
	merge_reader->start_wall_ns = origin->wall_ns;
	span_anchor(&merge_reader->anchored, origin->wall_ns, 0);
	merge_reader->for_events = query->events && !query->each_window && !query->optional;
	return 0;
}

void merge_reader_start(struct merge_reader *merge_reader)
{
	for (size_t i = 0; i < merge_reader->count; i++)
		recording_start(&merge_reader->recordings[i], &merge_reader->anchored);
}

static struct instant window_at(const struct snapshot *window, uint64_t monotonic_ns)
{
	return (struct instant){ monotonic_ns, snapshot_wall_ns(window, monotonic_ns) };
}

static struct instant end_of(const struct json_line *line)
{
	if (line->window)
		return window_at(line->window, line->window->end_ns);
	return (struct instant){ line->event.end_ns, event_end_wall_ns(&line->event) };
}

/* The span by the wall clock as it was set at an instant of a file's present line. */
static struct span span_at(const struct merge_reader *merge_reader, const struct recording *from,
			   struct instant instant)
{
	const struct json_line *line = &from->line;
	int64_t step_ns = clock_steps_at(
		&from->steps, line->window ? line->window->host : line->event.row.host, instant);
	struct span span = merge_reader->span;

	if (!step_ns)
		return merge_reader->anchored;
	span_anchor(&span, merge_reader->start_wall_ns, step_ns);
	return span;
}

/* On the monotonic clock. */
struct bounds {
	uint64_t start;
	uint64_t stop;
};

static struct bounds bounds_at(const struct merge_reader *merge_reader,
			       const struct recording *from, struct instant instant)
{
	struct span span = span_at(merge_reader, from, instant);
	struct bounds bounds;

	span_on_clock(&span, instant, &bounds.start, &bounds.stop);
	return bounds;
}

static bool meets(struct bounds bounds, const struct snapshot *window)
{
	return bounds.stop > window->start_ns && bounds.start < window->end_ns;
}

/* A window in which the clock was set may be meant by the time before that, or after. */
static struct bounds bounds_of_window(const struct merge_reader *merge_reader,
				      const struct recording *from)
{
	const struct snapshot *window = from->line.window;
	struct bounds bounds = bounds_at(merge_reader, from, end_of(&from->line));

	return meets(bounds, window)
		       ? bounds
		       : bounds_at(merge_reader, from, window_at(window, window->start_ns));
}

/* Totals cannot be split. A window counts if its middle is in the span, or the span's is in it. */
static bool is_in_span(const struct merge_reader *merge_reader, const struct recording *from)
{
	const struct snapshot *window = from->line.window;
	struct bounds bounds = window ? bounds_of_window(merge_reader, from)
				      : bounds_at(merge_reader, from, end_of(&from->line));
	uint64_t middle;

	if (!window)
		return from->line.event.end_ns >= bounds.start &&
		       from->line.event.end_ns < bounds.stop;
	if (!meets(bounds, window))
		return false;
	if (merge_reader->for_events)
		return true;
	middle = window->start_ns + (window->end_ns - window->start_ns) / 2;
	if (middle >= bounds.start && middle < bounds.stop)
		return true;
	middle = bounds.start + (bounds.stop - bounds.start) / 2;
	return middle >= window->start_ns && middle < window->end_ns;
}

void merge_reader_trim(const struct merge_reader *merge_reader, const struct recording *from)
{
	struct snapshot *window = from->line.window;
	struct bounds bounds = bounds_of_window(merge_reader, from);
	uint64_t start = MAX(bounds.start, window->start_ns);

	if (!merge_reader->for_events)
		return;
	window->wall_ns = snapshot_wall_ns(window, start);
	window->start_ns = start;
	window->end_ns = MIN(bounds.stop, window->end_ns);
}

static void note_reach(struct merge_reader *merge_reader, const struct recording *from)
{
	const struct json_line *line = &from->line;
	struct span span;

	if (!line->window)
		return;
	if (!merge_reader->last.wall_ns)
		merge_reader->first = window_at(line->window, line->window->start_ns);
	merge_reader->last = end_of(line);
	span = span_at(merge_reader, from, merge_reader->last);
	merge_reader->span_is_over = span_has_ended(&span, merge_reader->last);
}

static struct recording *earliest(const struct merge_reader *merge_reader)
{
	struct recording *best = NULL;

	for (size_t i = 0; i < merge_reader->count; i++) {
		struct recording *recording = &merge_reader->recordings[i];

		if (recording->verdict.problem && !merge_reader->span_is_over)
			return NULL;
		if (json_line_is_data(&recording->line) &&
		    (!best || end_of(&recording->line).wall_ns < end_of(&best->line).wall_ns))
			best = recording;
	}
	return best;
}

struct recording *merge_reader_earliest(struct merge_reader *merge_reader)
{
	struct recording *best;

	while ((best = earliest(merge_reader))) {
		note_reach(merge_reader, best);
		if (is_in_span(merge_reader, best))
			break;
		recording_advance(best);
	}
	return best;
}

bool merge_reader_overlaps(struct merge_reader *merge_reader, const struct snapshot *window)
{
	autofree char *boot = mem_format("%s %s", window->host, window->boot ?: "");
	struct host_reach *reach;
	bool overlaps;

	HASH_FIND_STR(merge_reader->reaches, boot, reach);
	if (!reach) {
		reach = mem_alloc(1, sizeof(*reach) + strlen(boot) + 1);
		memcpy(reach->boot, boot, strlen(boot));
		HASH_ADD_STR(merge_reader->reaches, boot, reach);
	}
	overlaps = window->start_ns < reach->end_ns;
	reach->end_ns = MAX(reach->end_ns, window->end_ns);
	return overlaps;
}

static void log_problem(const struct merge_reader *merge_reader, const struct recording *recording)
{
	if (merge_reader->span_is_over)
		log_note("%s %s, which is after the chosen time.", recording->name,
			 recording->verdict.problem);
	else if (merge_reader->last.wall_ns)
		log_error("%s %s; `--time ,%s' reads what comes before", recording->name,
			  recording->verdict.problem, date_text(merge_reader->last.wall_ns).text);
	else
		log_error("%s %s", recording->name, recording->verdict.problem);
}

int merge_reader_finish(struct merge_reader *merge_reader, uint64_t *cut_files, bool has_result)
{
	progress_end(&merge_reader->progress);
	for (size_t i = 0; i < merge_reader->count; i++) {
		const struct recording *recording = &merge_reader->recordings[i];

		if (recording->verdict.problem)
			log_problem(merge_reader, recording);
		if (recording->verdict.problem && !merge_reader->span_is_over)
			return -EINVAL;
		/* perf writes one CPU's buffer after another, so its end is not only the latest
		 * time. */
		if (!recording->verdict.ends_early ||
		    (merge_reader->span_is_over && !recording->perfdata) || !has_result)
			continue;
		if (recording->missing_segments)
			log_note("%s ends early, since " MISSING_SEGMENTS ".", recording->name,
				 recording->missing_segments);
		else
			log_note("%s ends early: it was cut off, or is still being written.",
				 recording->name);
		++*cut_files;
	}
	return 0;
}

void merge_reader_log_why_empty(const struct merge_reader *merge_reader)
{
	const struct recording *first = merge_reader->recordings;

	if (merge_reader->last.wall_ns)
		log_error(
			"nothing lies within --time. The data is from %s to %s, or in perf's seconds "
			"from %.3f to %.3f; offsets are written like +1,+3",
			date_text(merge_reader->first.wall_ns).text,
			date_text(merge_reader->last.wall_ns).text,
			(double)merge_reader->first.monotonic_ns / NS_PER_S,
			(double)merge_reader->last.monotonic_ns / NS_PER_S);
	else if (first->missing_segments)
		log_error("%s has no interval, since " MISSING_SEGMENTS, first->name,
			  first->missing_segments);
	else if (first->verdict.ends_early)
		log_error(
			"%s ends early, before its first interval is complete: it was cut off, or is "
			"still being written",
			first->name);
	else
		log_error("%s has no complete window", first->name);
}

void merge_reader_close(struct merge_reader *merge_reader)
{
	progress_end(&merge_reader->progress);
	for (size_t i = 0; i < merge_reader->count; i++)
		recording_close(&merge_reader->recordings[i]);
	free(merge_reader->recordings);
	hash_free(merge_reader->reaches, free);
}
