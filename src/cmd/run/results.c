#include "cmd/run/results.h"

#include "cmd/run/output.h"
#include "cmd/triggers/triggers.h"
#include "model/project.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/units.h"
#include "view/text/notes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Where wakers are followed, the filter only names the target, and all tasks are kept. */
static const struct filter *filter_of_rows(const struct options *options)
{
	static const struct filter none;

	return options->query.follows_wakers ? &none : &options->filter;
}

/* A recording keeps every dimension that has no per-event cost, and is not grouped. */
void results_init(struct results *results, struct options *options)
{
	struct query *query = &options->query;

	*results = (struct results){ .options = options,
				     .shown = *query,
				     .so_far = { options->files.row_limit,
						 .filter = filter_of_rows(options) } };
	if (!options->records)
		return;
	query->sampling.chains = true;
	query->sampling.one_frame = false;
	query->keys |= BY(QUEUE) | BY(ANCESTORS);
	if (options->files.paths) {
		query->each_window = !query->interval_ns;
		query->sampling.keys |= BY(THREAD);
		return;
	}
	options->recorder.live = query->each_window = true;
	query->interval_ns = query->interval_ns ?: DEFAULT_INTERVAL_NS;
	query->by = 0;
	query->tasks_by_cpu &= query->latency != 0;
	query->sampling.keys |= BY(THREAD) | BY(CPU) | (query->keys & (BY(CGROUP) | BY(USER)));
	array_for_each(condition, options->triggers.conditions, options->triggers.nr_conditions)
		condition_widen_query(condition, query);
}

/* Whether the recording covers a workload from start to exit. `-- sleep 5` is only a timer. */
static bool is_whole_run(const struct options *options)
{
	return options->workload && strcmp(basename(options->workload[0]), "sleep") != 0 &&
	       !options->query.duration_ns && !options->recorder.keep_ns;
}

static int open_recording(struct results *results, const struct origin *origin)
{
	const struct options *options = results->options;

	if (options->triggers.is_enabled) {
		results->triggers = triggers_start(options);
		if (!results->triggers)
			return -EIO;
	}
	results->recorder = recorder_open(&options->recorder, origin);
	if (!results->recorder && results->triggers)
		triggers_finish(results->triggers, NULL);
	return results->recorder ? 0 : -EIO;
}

int results_open(struct results *results, const struct origin *origin)
{
	struct options *options = results->options;
	struct origin recorded = *origin;
	int err;

	recorded.whole_run |= is_whole_run(options);
	options->view.origin = origin;
	options->view.several_hosts = origin->several_hosts;
	options->view.of_files = options->files.paths;
	options->view.of_perf_data = origin->from_perf;
	options->view.why.from_perf = origin->from_perf;
	if (!options_pick_tasks(options) && !options->all_cpus)
		options->view.why.recorded = origin_recorded_command(origin);
	results->written_wall_ns = origin->wall_ns;
	results->is_writing = true;
	if (options->records && open_recording(results, &recorded))
		return -EIO;
	err = output_open(options, (results->shown.sections & SECTION(PROFILE)) ||
					   results->shown.chain_depth || options->cmdlines);
	results->is_writing = false;
	return err;
}

/*
 * Returns whether to print now. A one-document format cannot append: it overwrites a regular file,
 * and on any other stream it waits for the last window. So does a document of trace events, which
 * is written as they arrive, and which printing only closes.
 */
static bool prepare_document(const struct options *options, bool last)
{
	FILE *out = options->view.out;

	if (!options->view.format->one_document)
		return true;
	if (options->view.report == REPORT_TIMEHIST)
		return last;
	return (options->output_file.regular && !fseek(out, 0, SEEK_SET) &&
		!ftruncate(fileno(out), 0)) ||
	       last;
}

/* Takes over the window. Returns the snapshot to print now, or NULL. */
static struct snapshot *accumulate(struct results *results, struct snapshot *window, bool last)
{
	if (results->options->view.repeats)
		return window;
	sum_add(&results->so_far, window);
	if (last)
		return sum_take(&results->so_far);
	if (!results->peek)
		return NULL;
	results->peek = false;
	return snapshot_copy(results->so_far.snapshot, ALL_SECTIONS);
}

/* Drops what was measured only for the recording. */
static void keep_what_is_shown(const struct results *results, struct snapshot *snapshot)
{
	const struct options *options = results->options;

	if (results->recorder && options->prints && !options->query.follows_wakers)
		snapshot_project(snapshot, &results->shown);
}

static void put_window(struct results *results, struct snapshot *window, bool last)
{
	uint64_t end_wall_ns = snapshot_wall_ns(window, window->end_ns);
	struct options *options = results->options;
	autofree char *left_out = results->noted_left_out ? NULL : notes_left_out(window);

	snapshot_coalesce(window);
	if (results->recorder) {
		snapshot_filter(window, filter_of_rows(options));
		results->recorder_err = recorder_add_window(results->recorder, window);
	}
	if (results->triggers)
		triggers_add_window(results->triggers, window, results->recorder);
	keep_what_is_shown(results, window);
	if (options->prints) {
		view_add_window(&options->view, window);
		window = accumulate(results, window, last);
	}
	if (options->prints && window && prepare_document(options, last))
		results->view_err =
			view_print(&options->view, window) ?: output_commit(options, last);
	if (left_out)
		log_note("%s", left_out);
	results->noted_left_out |= left_out != NULL;
	if (window && !(results->recorder && recorder_holds_windows(results->recorder)))
		results->written_wall_ns = end_wall_ns;
	snapshot_free(window);
}

static void put_batch(struct results *results, struct snapshot *batch)
{
	const struct events *events = batch->events;

	snapshot_filter(batch, filter_of_rows(results->options));
	if (results->recorder)
		results->recorder_err = recorder_add_events(results->recorder, events);
	if (results->triggers)
		triggers_add_events(results->triggers, events);
	keep_what_is_shown(results, batch);
	if (results->options->prints)
		results->view_err = view_print_events(&results->options->view, batch)
					    ?: output_commit(results->options, false);
	if (results->options->prints && events->count)
		results->written_wall_ns = event_end_wall_ns(&events->at[events->count - 1]);
	snapshot_free(batch);
}

bool results_put(struct results *results, struct snapshot *snapshot, enum source_status status)
{
	results->is_writing = true;
	if (status == SOURCE_BATCH)
		put_batch(results, snapshot);
	else
		put_window(results, snapshot, status == SOURCE_LAST);
	results->is_writing = false;
	results->is_complete = status == SOURCE_LAST;
	return !results->view_err && !results->recorder_err;
}

static int close_recording(struct results *results, bool finished)
{
	autofree char *name = recorder_path(results->recorder);
	int err = recorder_close(results->recorder, finished);

	if (!err && finished && results->options->recorder.path)
		log_note("Wrote %s.", name);
	if (results->triggers && !triggers_finish(results->triggers, name))
		return err ?: -EIO;
	return err;
}

int results_close(struct results *results, bool finished)
{
	int err = output_close(results->options, results->view_err);

	snapshot_free(results->so_far.snapshot);
	return (results->recorder ? close_recording(results, finished) : 0) ?: err;
}

char *results_describe_loss(const struct results *results)
{
	if (!results->written_wall_ns)
		return mem_strdup("measuring had not begun, so nothing was written");
	if (results->is_complete)
		return mem_strdup("all that was measured is written");
	return mem_format("%s, so the result from %s on is lost and was left unwritten%s",
			  results->is_writing ? "the output is too slow or nothing reads it"
					      : "a sampled file or the kernel did not answer",
			  wall_text(results->written_wall_ns, WALL_TIME).text,
			  results->is_writing ? "; kwork does wait for a recording (-o FILE.kwork)"
					      : "");
}
