#include "file/replay.h"

#include "data/cpus/cpus.h"
#include "file/advice.h"
#include "file/merge_reader.h"
#include "model/project.h"
#include "model/section.h"
#include "model/sum.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>

struct replay {
	struct source source;
	const struct query *query;
	struct merge_reader *files;
	struct sum sum;
	uint64_t first_start_ns;     /* of the first window that was taken; see start_of() */
	uint64_t interval;	     /* index of the interval that is being summed */
	uint64_t lost[LOSSES];	     /* added to the last window */
	const char *units[SECTIONS]; /* of the first window that had the section */
	const char *coverage;	     /* of the first window that was taken */
	struct names names;
	struct snapshot *extent; /* the trace events' time range, if there is no window */
	bool any_chain;
	unsigned int missing; /* from the last window that could not answer the query */
	const char *missing_in;
	unsigned int noted; /* the missing data that the user has been told of */
	bool failed;
};

static void extend(struct replay *replay, const struct trace_event *event)
{
	struct snapshot *extent = replay->extent;

	if (!extent) {
		extent = replay->extent = snapshot_new();
		extent->host = names_add(&extent->names, event->row.host ?: ROW_UNKNOWN);
		extent->start_ns = event->start_ns;
		extent->wall_ns = event->wall_ns;
	}
	extent->end_ns = MAX(extent->start_ns + 1, event->end_ns);
	if (event->row.cpu != NO_ID)
		snapshot_cpu(extent, NULL, event->row.cpu);
	replay->any_chain |= event->depth;
}

/* Moves events to a batch until a window is next. Returns NULL if the query wants none of them. */
static struct snapshot *take_events(struct replay *replay, struct input *from)
{
	struct snapshot *batch = events_batch(events_new());

	for (; from && from->event && batch->events->count < MAX_BATCH;
	     from = merge_reader_next(replay->files)) {
		events_add(&batch->events, from->event);
		*from->event = (struct trace_event){ 0 };
		input_advance(from);
	}
	snapshot_project(batch, replay->query);
	for (size_t i = 0; i < batch->events->count; i++)
		extend(replay, &batch->events->at[i]);
	if (batch->events->count)
		return batch;
	snapshot_free(batch);
	return NULL;
}

/* The window's start on the wall clock, with the clock steps since the file's start undone. */
static uint64_t start_of(const struct input *from, const struct snapshot *window)
{
	return window->wall_ns - from->steps.total_ns;
}

static uint64_t interval_of(const struct replay *replay, const struct input *from,
			    const struct snapshot *window)
{
	uint64_t middle = start_of(from, window) + (window->end_ns - window->start_ns) / 2;
	uint64_t length = replay->query->interval_ns;

	if (replay->query->each_window)
		return replay->interval + 1;
	return length ? (middle - replay->first_start_ns) / length : 0;
}

static bool has_other_units(struct replay *replay, const struct snapshot *window, const char *name)
{
	for_each_section(section) {
		const struct section_ops *ops = section_ops[section];
		autofree char *units =
			window->sections[section] && ops->units ? ops->units(window) : NULL;
		const char **first = &replay->units[section];

		*first = *first ?: names_add(&replay->names, units);
		if (units && strcmp(units, *first) != 0) {
			log_error(
				"%s has samples of other events than came before (%s, not %s); open the files one at a time",
				name, units, *first);
			return true;
		}
	}
	return false;
}

/* Describes what a window measured and how it was filtered, for comparison. The caller frees it. */
static char *coverage_of(const struct snapshot *window)
{
	char *text = mem_format("%x %x %x", window->measured.runtime, window->measured.latency,
				snapshot_sections(window) & ~SECTION(EVENTS));

	for (enum dimension key = 0; key < DIMENSIONS; key++) {
		autofree char *before = text;

		text = mem_format("%s\n%s", before, window->filtered[key] ?: "");
	}
	return text;
}

static void note_absent_classes(const struct query *query, const struct measured *measured)
{
	unsigned int absent =
		(query->runtime & ~measured->runtime) | (query->latency & ~measured->latency);

	for (enum row_class class = CLASS_IRQ; class <= CLASS_TASK; class ++) {
		if ((absent & CLASS_BIT(class)) && !query->optional && !query->events)
			log_note("The class %s was not recorded, so it has no rows.",
				 class_word(class));
	}
}

/* If the window starts a new interval, returns the sum of the previous one. */
static struct snapshot *add_window(struct replay *replay, const struct input *from,
				   struct snapshot *window)
{
	autofree char *coverage = coverage_of(window);
	struct snapshot *finished = NULL;
	uint64_t interval;

	if (!replay->sum.snapshot) {
		replay->first_start_ns = start_of(from, window);
		replay->coverage = names_add(&replay->names, coverage);
		note_absent_classes(replay->query, &window->measured);
	}
	interval = interval_of(replay, from, window);
	if (interval != replay->interval)
		finished = sum_take(&replay->sum);
	replay->interval = interval;
	/* An explanation takes each window for its episodes, and then sums them itself. */
	if (!replay->query->each_window || replay->query->follows_wakers) {
		window->lost[LOSS_UNEVEN] += strcmp(coverage, replay->coverage) != 0;
		window->lost[LOSS_OVERLAP] += merge_reader_overlaps(replay->files, window);
	}
	sum_add(&replay->sum, window);
	return finished;
}

struct doubtful_rows {
	const struct filter *filter;
	uint64_t count;
};

static void count_doubtful_row(struct task *task, struct names *names, void *context)
{
	struct doubtful_rows *rows = context;

	rows->count += filter_may_miss_descendant(rows->filter, task);
}

/* Only a file relies on the rows' ancestors. A live measurement marks descendants as they fork. */
static void count_cut_ancestors(struct snapshot *window, const struct filter *filter)
{
	struct doubtful_rows rows = { filter, 0 };

	if (filter->tree)
		snapshot_update_tasks(window, count_doubtful_row, &rows);
	window->lost[LOSS_ANCESTORS] += rows.count;
}

static struct snapshot *take_window(struct replay *replay, struct input *from)
{
	struct snapshot *window = from->window;
	unsigned int missing = snapshot_missing(window, replay->query);

	if (missing & ~MISSING_BUT_ANSWERED) {
		replay->missing = missing;
		replay->missing_in = from->name;
		replay->lost[LOSS_UNEVEN]++;
		return NULL;
	}
	if (missing & ~replay->noted)
		log_note("%s has %s.", from->name, advice_for_missing(missing & ~replay->noted));
	replay->noted |= missing;
	count_cut_ancestors(window, replay->query->filter);
	snapshot_project(window, replay->query);
	replay->failed = has_other_units(replay, window, from->name);
	if (replay->failed)
		return NULL;
	merge_reader_trim(replay->files, from);
	from->window = NULL;
	return add_window(replay, from, window);
}

static enum source_status finish(struct replay *replay, struct snapshot **window)
{
	if (replay->extent && replay->query->chain_depth && !replay->any_chain &&
	    !replay->query->optional)
		log_note(
			"These events have no call chains; `kwork timehist -g -o FILE.kwork' and `perf kwork record -g' keep them.");
	if (replay->extent && !replay->sum.snapshot && !replay->query->optional) {
		sum_add(&replay->sum, replay->extent);
		replay->extent = NULL;
	}
	if (replay->failed ||
	    merge_reader_finish(replay->files, &replay->lost[LOSS_CUT_FILES], replay->sum.snapshot))
		return SOURCE_FAILED;
	*window = sum_take(&replay->sum);
	if (!*window) {
		if (replay->missing)
			log_error("%s has %s", replay->missing_in,
				  advice_for_missing(replay->missing));
		else
			merge_reader_log_why_empty(replay->files);
		return SOURCE_FAILED;
	}
	for (enum loss loss = 0; loss < LOSSES; loss++)
		(*window)->lost[loss] += replay->lost[loss];
	return SOURCE_LAST;
}

static enum source_status replay_next(struct source *source, struct snapshot **snapshot)
{
	struct replay *replay = (struct replay *)source;
	struct input *from;

	*snapshot = NULL;
	while (!replay->failed && (from = merge_reader_next(replay->files))) {
		bool is_window = from->window;

		*snapshot = is_window ? take_window(replay, from) : take_events(replay, from);
		if (is_window)
			input_advance(from);
		if (*snapshot)
			return is_window ? SOURCE_WINDOW : SOURCE_BATCH;
	}
	return finish(replay, snapshot);
}

static int replay_start(struct source *source)
{
	struct replay *replay = (struct replay *)source;
	const struct input *first;

	merge_reader_start(replay->files, replay->query);
	first = merge_reader_next(replay->files);
	if (first && !span_is_open(&replay->files->settings.span)) {
		source->origin.wall_ns =
			first->window ? first->window->wall_ns : first->event->wall_ns;
		source->origin.whole_run = false;
	}
	replay->sum.several_hosts = source->origin.several_hosts && !replay->query->each_window;
	measured_project(&source->origin.measured, replay->query);
	return 0;
}

static void replay_close(struct source *source)
{
	struct replay *replay = (struct replay *)source;

	merge_reader_close(replay->files);
	snapshot_free(replay->sum.snapshot);
	snapshot_free(replay->extent);
	names_free(&replay->names);
	free(replay);
}

struct source *replay_new(struct merge_reader *files, const struct query *query)
{
	struct replay *replay = mem_new(struct replay, .query = query, .files = files);

	replay->source = (struct source){ .fd = -1,
					  .origin = files->origin,
					  .start = replay_start,
					  .next = replay_next,
					  .close = replay_close };
	replay->sum.filter = query->filter;
	replay->sum.row_limit = files->settings.row_limit;
	return &replay->source;
}

struct source *replay_open(const struct query *query, const struct file_settings *settings)
{
	struct merge_reader *files = merge_reader_open(settings, query);

	return files ? replay_new(files, query) : NULL;
}
