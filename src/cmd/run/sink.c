#include "cmd/run/sink.h"

#include "cmd/run/output.h"
#include "model/project.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/units.h"

#include <string.h>
#include <unistd.h>

/* Keys that cost nothing for each event are kept, and nothing is grouped in the kernel. */
void sink_init(struct sink *sink, struct options *options)
{
	struct query *query = &options->query;

	*sink = (struct sink){ .options = options,
			       .shown = *query,
			       .so_far.filter = &options->filter };
	if (!options->records)
		return;
	query->sampling.chains = true;
	query->keys |= BY(QUEUE);
	if (options->files.paths) {
		query->each_window = !query->interval_ns;
		query->sampling.keys |= BY(THREAD);
		return;
	}
	options->recorder.live = query->each_window = true;
	query->interval_ns = query->interval_ns ?: DEFAULT_INTERVAL_NS;
	query->by = 0;
	query->tasks_by_cpu &= query->latency != 0;
	query->sampling.keys |= BY(THREAD) | BY(CPU) | (options->cgroup ? BY(CGROUP) : 0);
	query->keys |= options->cgroup ? BY(CGROUP) : 0;
}

/* `-- sleep 5` is only a timer. */
static bool is_whole_run(const struct options *options)
{
	return options->workload && strcmp(basename(options->workload[0]), "sleep") != 0 &&
	       !options->query.duration_ns && !options->recorder.keep_ns;
}

int sink_open(struct sink *sink, const struct origin *origin)
{
	struct options *options = sink->options;
	struct origin recorded = *origin;
	int err;

	recorded.whole_run |= is_whole_run(options);
	options->view.several_hosts = origin->several_hosts;
	options->view.of_files = options->files.paths;
	options->view.of_perf_data = origin->from_perf;
	sink->written_wall_ns = origin->wall_ns;
	sink->is_writing = true;
	if (options->records) {
		sink->recorder = recorder_open(&options->recorder, &recorded);
		if (!sink->recorder)
			return -EIO;
	}
	err = output_open(options,
			  (sink->shown.sections & SECTION(PROFILE)) || sink->shown.chain_depth);
	sink->is_writing = false;
	return err;
}

/* A document cannot follow another. It replaces the last in a file, and elsewhere it must wait. */
static bool make_room(const struct options *options, bool last)
{
	FILE *out = options->view.out;

	if (!options->view.format->one_document)
		return true;
	return (options->output_file.regular && !fseek(out, 0, SEEK_SET) &&
		!ftruncate(fileno(out), 0)) ||
	       last;
}

/* Returns what to print now, if anything. */
static struct snapshot *add_up(struct sink *sink, struct snapshot *window, bool last)
{
	if (sink->options->view.repeats)
		return window;
	sum_add(&sink->so_far, window);
	if (last)
		return sum_take(&sink->so_far);
	if (!sink->peek)
		return NULL;
	sink->peek = false;
	return snapshot_copy(sink->so_far.snapshot);
}

static void put_window(struct sink *sink, struct snapshot *window, bool last)
{
	uint64_t end_wall_ns = snapshot_wall_ns(window, window->end_ns);
	struct options *options = sink->options;

	if (sink->recorder) {
		snapshot_coalesce(window);
		filter_apply(&options->filter, window);
		sink->recorder_err = recorder_add_window(sink->recorder, window);
	}
	if (sink->recorder && options->prints)
		snapshot_project(window, &sink->shown);
	if (options->prints)
		window = add_up(sink, window, last);
	if (options->prints && window && make_room(options, last))
		sink->view_err = view_print(&options->view, window) ?: output_commit(options, last);
	if (window)
		sink->written_wall_ns = end_wall_ns;
	snapshot_free(window);
}

static void put_events(struct sink *sink, struct events *events)
{
	filter_events(&sink->options->filter, events);
	if (sink->recorder)
		sink->recorder_err = recorder_add_events(sink->recorder, events);
	if (sink->options->prints)
		sink->view_err = view_print_events(&sink->options->view, events)
					 ?: output_commit(sink->options, false);
	if (sink->options->prints && events->count)
		sink->written_wall_ns = event_end_wall_ns(&events->at[events->count - 1]);
	events_free(events);
}

bool sink_put(struct sink *sink, struct parcel parcel, bool last)
{
	sink->is_writing = true;
	if (parcel.window)
		put_window(sink, parcel.window, last);
	else
		put_events(sink, parcel.events);
	sink->is_writing = false;
	sink->has_all = last;
	return !sink->view_err && !sink->recorder_err;
}

static int close_recording(struct sink *sink, bool finished)
{
	autofree char *name = recorder_path(sink->recorder);
	int err = recorder_close(sink->recorder, finished);

	if (!err && finished && sink->options->recorder.path)
		log_note("Wrote %s.", name);
	return err;
}

int sink_close(struct sink *sink, bool finished)
{
	int err = output_close(sink->options, sink->view_err);

	snapshot_free(sink->so_far.snapshot);
	return (sink->recorder ? close_recording(sink, finished) : 0) ?: err;
}

char *sink_describe_loss(const struct sink *sink)
{
	if (!sink->written_wall_ns)
		return mem_strdup("measuring had not begun, so nothing was written");
	if (sink->has_all)
		return mem_strdup("all that was measured is written");
	return mem_format("%s, so the result from %s on is lost and was left unwritten%s",
			  sink->is_writing ? "the output is too slow or nothing reads it"
					   : "a sampled file or the kernel did not answer",
			  time_of_day_text(sink->written_wall_ns).text,
			  sink->is_writing ? "; a recording (-o FILE.kwork) is waited for" : "");
}
