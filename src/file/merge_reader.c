#include "file/merge_reader.h"

#include "file/probe.h"
#include "util/hash.h"
#include "util/log.h"
#include "util/units.h"

#include <errno.h>

#define MISSING_SEGMENTS                                                                           \
	"its segments (%s) are not beside it; copy those too, or make one file of them with "      \
	"`kwork record -i FILE -o COPY.kwork'"

struct host_end {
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

static const char *clock_problem(const struct origin *origin, const struct span *span)
{
	if (!origin->wall_ns || wall_is_known(origin->wall_ns) || !span_needs_wall_clock(span))
		return NULL;
	return "has no wall clock, which `perf record -k mono' keeps; give --time in perf's seconds, or as offsets like +1,+3";
}

static bool open_input(struct merge_reader *reader, const char *path, const struct query *query)
{
	struct input *input = &reader->inputs[reader->count++];
	const struct origin *origin;
	const char *problem;

	input_open(input, path, &reader->settings, query, &reader->progress);
	origin = &input->file->source.origin;
	problem = input->file->problem ?: clock_problem(origin, &reader->settings.span);
	if (problem) {
		progress_end(&reader->progress);
		log_error("%s %s", input->name, problem);
	} else if (!reader->origin.wall_ns) {
		reader->origin = *origin;
	} else if (origin->wall_ns) {
		add_origin(&reader->origin, origin);
	}
	return !problem;
}

struct merge_reader *merge_reader_open(const struct file_settings *settings,
				       const struct query *query)
{
	struct merge_reader *reader = mem_alloc(1, sizeof(*reader));
	bool prints_as_it_reads =
		!query->each_window && !query->optional && (query->events || query->interval_ns);
	size_t count = 0;

	reader->settings = *settings;
	if (span_needs_length(&settings->span))
		span_set_length(&reader->settings.span, probe_length(settings, query->events));
	progress_begin(&reader->progress, "Reading", 0);
	reader->progress.hidden |= prints_as_it_reads;
	reader->for_events = prints_as_it_reads && query->events;
	while (settings->paths[count])
		count++;
	reader->inputs = mem_alloc(count, sizeof(*reader->inputs));
	for (size_t i = 0; i < count; i++) {
		if (!open_input(reader, settings->paths[i], query)) {
			merge_reader_close(reader);
			return NULL;
		}
	}
	reader->anchored = reader->settings.span;
	span_anchor(&reader->anchored, reader->origin.wall_ns, 0);
	return reader;
}

void merge_reader_start(struct merge_reader *reader, const struct query *query)
{
	array_for_each(input, reader->inputs, reader->count)
		input_start(input, query, &reader->anchored);
}

static struct instant window_at(const struct snapshot *window, uint64_t monotonic_ns)
{
	return (struct instant){ monotonic_ns, snapshot_wall_ns(window, monotonic_ns) };
}

static struct instant end_of(const struct input *from)
{
	if (from->window)
		return window_at(from->window, from->window->end_ns);
	return (struct instant){ from->event->end_ns, event_end_wall_ns(from->event) };
}

/* Anchors the span, allowing for the clock steps in this input up to `instant`. */
static struct span span_at(const struct merge_reader *reader, const struct input *from,
			   struct instant instant)
{
	int64_t step_ns = clock_steps_at(
		&from->steps, from->window ? from->window->host : from->event->row.host, instant);
	struct span span = reader->settings.span;

	if (!step_ns)
		return reader->anchored;
	span_anchor(&span, reader->origin.wall_ns, step_ns);
	return span;
}

/* The span on the monotonic clock. */
struct bounds {
	uint64_t start;
	uint64_t stop;
};

static struct bounds bounds_at(const struct merge_reader *reader, const struct input *from,
			       struct instant instant)
{
	struct span span = span_at(reader, from, instant);
	struct bounds bounds;

	span_on_clock(&span, instant, &bounds.start, &bounds.stop);
	return bounds;
}

static bool overlaps_window(struct bounds bounds, const struct snapshot *window)
{
	return bounds.stop > window->start_ns && bounds.start < window->end_ns;
}

/* If the clock was set during a window, --time may refer to the time before or after the step. */
static struct bounds bounds_of_window(const struct merge_reader *reader, const struct input *from)
{
	const struct snapshot *window = from->window;
	struct bounds bounds = bounds_at(reader, from, end_of(from));

	return overlaps_window(bounds, window)
		       ? bounds
		       : bounds_at(reader, from, window_at(window, window->start_ns));
}

/* Totals cannot be split, so a window counts if it or the span contains the other's midpoint. */
static bool is_in_span(const struct merge_reader *reader, const struct input *from)
{
	const struct snapshot *window = from->window;
	struct bounds bounds =
		window ? bounds_of_window(reader, from) : bounds_at(reader, from, end_of(from));
	uint64_t middle;

	if (!window)
		return from->event->end_ns >= bounds.start && from->event->end_ns < bounds.stop;
	if (!overlaps_window(bounds, window))
		return false;
	if (reader->for_events)
		return true;
	middle = window->start_ns + (window->end_ns - window->start_ns) / 2;
	if (middle >= bounds.start && middle < bounds.stop)
		return true;
	middle = bounds.start + (bounds.stop - bounds.start) / 2;
	return middle >= window->start_ns && middle < window->end_ns;
}

void merge_reader_trim(const struct merge_reader *reader, const struct input *from)
{
	struct snapshot *window = from->window;
	struct bounds bounds = bounds_of_window(reader, from);
	uint64_t start = MAX(bounds.start, window->start_ns);

	if (!reader->for_events)
		return;
	window->wall_ns = snapshot_wall_ns(window, start);
	window->start_ns = start;
	window->end_ns = MIN(bounds.stop, window->end_ns);
}

static void note_position(struct merge_reader *reader, const struct input *from)
{
	struct span span;

	if (!from->window)
		return;
	if (!reader->last.wall_ns)
		reader->first = window_at(from->window, from->window->start_ns);
	reader->last = end_of(from);
	span = span_at(reader, from, reader->last);
	reader->span_is_over = span_has_ended(&span, reader->last);
}

static struct input *earliest(const struct merge_reader *reader)
{
	struct input *best = NULL;

	array_for_each(input, reader->inputs, reader->count) {
		if (input->failed && !reader->span_is_over)
			return NULL;
		if ((input->window || input->event) &&
		    (!best || end_of(input).wall_ns < end_of(best).wall_ns))
			best = input;
	}
	return best;
}

struct input *merge_reader_next(struct merge_reader *reader)
{
	struct input *best;

	while ((best = earliest(reader))) {
		note_position(reader, best);
		if (is_in_span(reader, best))
			break;
		input_advance(best);
	}
	return best;
}

bool merge_reader_overlaps(struct merge_reader *reader, const struct snapshot *window)
{
	autofree char *boot = mem_format("%s %s", window->host, window->boot ?: "");
	struct host_end *known = hash_get_str(reader->host_ends, boot, boot);
	bool overlaps = window->start_ns < known->end_ns;

	known->end_ns = MAX(known->end_ns, window->end_ns);
	return overlaps;
}

static void log_problem(const struct merge_reader *reader, const struct input *input)
{
	if (reader->span_is_over)
		log_note("%s %s, which is after the chosen time.", input->name,
			 input->file->problem);
	else if (reader->last.wall_ns)
		log_error("%s %s; `--time ,%s' reads what comes before", input->name,
			  input->file->problem,
			  wall_text(reader->last.wall_ns, WALL_DATE | WALL_UTC).text);
	else
		log_error("%s %s", input->name, input->file->problem);
}

int merge_reader_finish(struct merge_reader *reader, uint64_t *cut_files, bool has_result)
{
	progress_end(&reader->progress);
	array_for_each(input, reader->inputs, reader->count) {
		if (input->file->problem)
			log_problem(reader, input);
		if (input->file->problem && !reader->span_is_over)
			return -EINVAL;
		if (input->file->is_size_limited)
			log_note(
				"%s holds less time than --keep asked for, since it reached --keep-size.",
				input->name);
		/* A truncated perf.data can lack early records too, of some CPUs. */
		if (!input->file->ends_early ||
		    (reader->span_is_over && !input->file->source.origin.from_perf) || !has_result)
			continue;
		if (input->file->missing_segments)
			log_note("%s ends early, since " MISSING_SEGMENTS ".", input->name,
				 input->file->missing_segments);
		else
			log_note("%s ends early: it was cut off, or is still being written.",
				 input->name);
		++*cut_files;
	}
	return 0;
}

void merge_reader_log_why_empty(const struct merge_reader *reader)
{
	const struct input *first = reader->inputs;

	if (reader->last.wall_ns)
		log_error(
			"nothing lies within --time. The data is from %s to %s, or in perf's seconds from %.3f to %.3f; offsets are written like +1,+3",
			wall_text(reader->first.wall_ns, WALL_DATE | WALL_UTC).text,
			wall_text(reader->last.wall_ns, WALL_DATE | WALL_UTC).text,
			(double)reader->first.monotonic_ns / NS_PER_S,
			(double)reader->last.monotonic_ns / NS_PER_S);
	else if (first->file->missing_segments)
		log_error("%s has no interval, since " MISSING_SEGMENTS, first->name,
			  first->file->missing_segments);
	else if (first->file->ends_early)
		log_error(
			"%s ends early, before its first interval is complete: it was cut off, or is still being written",
			first->name);
	else
		log_error("%s has no complete window", first->name);
}

void merge_reader_close(struct merge_reader *reader)
{
	progress_end(&reader->progress);
	array_for_each(input, reader->inputs, reader->count)
		input_close(input);
	free(reader->inputs);
	hash_free(reader->host_ends, free);
	free(reader);
}
