#include "file/playlist.h"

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

int playlist_open(struct playlist *playlist, const char *const *paths,
		  const struct request *request, struct origin *origin)
{
	size_t count = 0;

	progress_begin(&playlist->progress, "Reading", 0);
	/* These print their results meanwhile. */
	playlist->progress.hidden |= !request->each_window && !request->anything &&
				     (request->singles || request->interval_ns);
	while (paths[count])
		count++;
	playlist->recordings = mem_alloc(count, sizeof(*playlist->recordings));
	for (size_t i = 0; i < count; i++) {
		struct recording *recording = &playlist->recordings[playlist->count++];
		const char *problem;

		recording_open(recording, paths[i], request, count == 1, &playlist->progress);
		problem = recording->verdict.problem ?: clock_problem(recording, &request->span);
		if (problem) {
			progress_end(&playlist->progress);
			log_error("%s %s", recording->name, problem);
			return -EINVAL;
		}
		if (!origin->wall_ns)
			*origin = recording->origin;
		else if (recording->origin.wall_ns)
			add_origin(origin, &recording->origin);
	}
	playlist->anchored = playlist->span = request->span;
	playlist->start_wall_ns = origin->wall_ns;
	span_anchor(&playlist->anchored, origin->wall_ns, 0);
	playlist->for_singles = request->singles && !request->each_window && !request->anything;
	return 0;
}

void playlist_start(struct playlist *playlist)
{
	for (size_t i = 0; i < playlist->count; i++)
		recording_start(&playlist->recordings[i], &playlist->anchored);
}

static struct instant window_at(const struct snapshot *window, uint64_t monotonic_ns)
{
	return (struct instant){ monotonic_ns, snapshot_wall_ns(window, monotonic_ns) };
}

static struct instant end_of(const struct json_line *line)
{
	if (line->window)
		return window_at(line->window, line->window->end_ns);
	return (struct instant){ line->single.end_ns, single_end_wall_ns(&line->single) };
}

/* The span by the wall clock as it was set at an instant of a file's present line. */
static struct span span_at(const struct playlist *playlist, const struct recording *from,
			   struct instant instant)
{
	const struct json_line *line = &from->line;
	int64_t step_ns = clock_steps_at(
		&from->steps, line->window ? line->window->host : line->single.row.host, instant);
	struct span span = playlist->span;

	if (!step_ns)
		return playlist->anchored;
	span_anchor(&span, playlist->start_wall_ns, step_ns);
	return span;
}

/* On the monotonic clock. */
struct bounds {
	uint64_t start;
	uint64_t stop;
};

static struct bounds bounds_at(const struct playlist *playlist, const struct recording *from,
			       struct instant instant)
{
	struct span span = span_at(playlist, from, instant);
	struct bounds bounds;

	span_on_clock(&span, instant, &bounds.start, &bounds.stop);
	return bounds;
}

static bool meets(struct bounds bounds, const struct snapshot *window)
{
	return bounds.stop > window->start_ns && bounds.start < window->end_ns;
}

/* A window in which the clock was set may be meant by the time before that, or after. */
static struct bounds bounds_of_window(const struct playlist *playlist, const struct recording *from)
{
	const struct snapshot *window = from->line.window;
	struct bounds bounds = bounds_at(playlist, from, end_of(&from->line));

	return meets(bounds, window)
		       ? bounds
		       : bounds_at(playlist, from, window_at(window, window->start_ns));
}

/* Totals cannot be split. A window counts if its middle is in the span, or the span's is in it. */
static bool is_in_span(const struct playlist *playlist, const struct recording *from)
{
	const struct snapshot *window = from->line.window;
	struct bounds bounds = window ? bounds_of_window(playlist, from)
				      : bounds_at(playlist, from, end_of(&from->line));
	uint64_t middle;

	if (!window)
		return from->line.single.end_ns >= bounds.start &&
		       from->line.single.end_ns < bounds.stop;
	if (!meets(bounds, window))
		return false;
	if (playlist->for_singles)
		return true;
	middle = window->start_ns + (window->end_ns - window->start_ns) / 2;
	if (middle >= bounds.start && middle < bounds.stop)
		return true;
	middle = bounds.start + (bounds.stop - bounds.start) / 2;
	return middle >= window->start_ns && middle < window->end_ns;
}

void playlist_trim(const struct playlist *playlist, const struct recording *from)
{
	struct snapshot *window = from->line.window;
	struct bounds bounds = bounds_of_window(playlist, from);
	uint64_t start = MAX(bounds.start, window->start_ns);

	if (!playlist->for_singles)
		return;
	window->wall_ns = snapshot_wall_ns(window, start);
	window->start_ns = start;
	window->end_ns = MIN(bounds.stop, window->end_ns);
}

static void note_reach(struct playlist *playlist, const struct recording *from)
{
	const struct json_line *line = &from->line;
	struct span span;

	if (!line->window)
		return;
	if (!playlist->last.wall_ns)
		playlist->first = window_at(line->window, line->window->start_ns);
	playlist->last = end_of(line);
	span = span_at(playlist, from, playlist->last);
	playlist->span_is_over = span_has_ended(&span, playlist->last);
}

static struct recording *earliest(const struct playlist *playlist)
{
	struct recording *best = NULL;

	for (size_t i = 0; i < playlist->count; i++) {
		struct recording *recording = &playlist->recordings[i];

		if (recording->verdict.problem && !playlist->span_is_over)
			return NULL;
		if (json_line_is_data(&recording->line) &&
		    (!best || end_of(&recording->line).wall_ns < end_of(&best->line).wall_ns))
			best = recording;
	}
	return best;
}

struct recording *playlist_earliest(struct playlist *playlist)
{
	struct recording *best;

	while ((best = earliest(playlist))) {
		note_reach(playlist, best);
		if (is_in_span(playlist, best))
			break;
		recording_advance(best);
	}
	return best;
}

bool playlist_overlaps(struct playlist *playlist, const struct snapshot *window)
{
	autofree char *boot = mem_format("%s %s", window->host, window->boot ?: "");
	struct host_reach *reach;
	bool overlaps;

	HASH_FIND_STR(playlist->reaches, boot, reach);
	if (!reach) {
		reach = mem_alloc(1, sizeof(*reach) + strlen(boot) + 1);
		memcpy(reach->boot, boot, strlen(boot));
		HASH_ADD_STR(playlist->reaches, boot, reach);
	}
	overlaps = window->start_ns < reach->end_ns;
	reach->end_ns = MAX(reach->end_ns, window->end_ns);
	return overlaps;
}

static void log_problem(const struct playlist *playlist, const struct recording *recording)
{
	if (playlist->span_is_over)
		log_note("%s %s, which is after the chosen time.", recording->name,
			 recording->verdict.problem);
	else if (playlist->last.wall_ns)
		log_error("%s %s; `--time ,%s' reads what comes before", recording->name,
			  recording->verdict.problem, date_text(playlist->last.wall_ns).text);
	else
		log_error("%s %s", recording->name, recording->verdict.problem);
}

int playlist_finish(struct playlist *playlist, uint64_t *cut_files, bool has_result)
{
	progress_end(&playlist->progress);
	for (size_t i = 0; i < playlist->count; i++) {
		const struct recording *recording = &playlist->recordings[i];

		if (recording->verdict.problem)
			log_problem(playlist, recording);
		if (recording->verdict.problem && !playlist->span_is_over)
			return -EINVAL;
		/* perf writes one CPU's buffer after another, so its end is not only the latest
		 * time. */
		if (!recording->verdict.ends_early ||
		    (playlist->span_is_over && !recording->perfdata) || !has_result)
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

void playlist_log_why_empty(const struct playlist *playlist)
{
	const struct recording *first = playlist->recordings;

	if (playlist->last.wall_ns)
		log_error(
			"nothing lies within --time. The data is from %s to %s, or in perf's seconds "
			"from %.3f to %.3f; offsets are written like +1,+3",
			date_text(playlist->first.wall_ns).text,
			date_text(playlist->last.wall_ns).text,
			(double)playlist->first.monotonic_ns / NS_PER_S,
			(double)playlist->last.monotonic_ns / NS_PER_S);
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

void playlist_close(struct playlist *playlist)
{
	progress_end(&playlist->progress);
	for (size_t i = 0; i < playlist->count; i++)
		recording_close(&playlist->recordings[i]);
	free(playlist->recordings);
	hash_free(playlist->reaches, free);
}
