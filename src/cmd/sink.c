#include "cmd/sink.h"

#include "cmd/output.h"
#include "model/narrow.h"
#include "util/log.h"
#include "util/units.h"

#include <string.h>
#include <unistd.h>

/* Keys that cost nothing for each event are kept, and nothing is grouped in the kernel. */
void sink_init(struct sink *sink, struct options *options)
{
	struct request *request = &options->request;

	*sink = (struct sink){ .options = options, .shown = *request };
	if (!options->records)
		return;
	request->sampling.chains = true;
	request->queues = true;
	if (options->inputs) {
		request->each_window = !request->interval_ns;
		request->sampling.keys |= STACK_THREAD;
		return;
	}
	request->interval_ns = request->interval_ns ?: USUAL_INTERVAL_NS;
	request->by = 0;
	request->tasks_by_cpu &= request->latency != 0;
	request->sampling.keys |= STACK_THREAD | STACK_CPU | (options->cgroup ? STACK_CGROUP : 0);
	request->cgroups |= options->cgroup != NULL;
}

/* `-- sleep 5` is only a timer. */
static bool is_whole_run(const struct options *options)
{
	return options->workload && strcmp(basename(options->workload[0]), "sleep") != 0 &&
	       !options->request.duration_ns && !options->recorder.keep_ns;
}

int sink_open(struct sink *sink, const struct origin *origin)
{
	struct options *options = sink->options;
	struct origin recorded = *origin;

	recorded.whole_run |= is_whole_run(options);
	options->view.several_hosts = origin->several_hosts;
	options->view.of_files = options->inputs;
	options->view.of_perf_data = origin->from_perf;
	if (options->records) {
		sink->recorder = recorder_open(&options->recorder, &recorded);
		if (!sink->recorder)
			return -EIO;
	}
	return output_open(options);
}

/* A document cannot follow another. It replaces the last in a file, and elsewhere it must wait. */
static bool make_room(const struct options *options, bool last)
{
	FILE *out = options->view.out;

	if (!options->view.format->one_document)
		return true;
	return (options->output && !fseek(out, 0, SEEK_SET) && !ftruncate(fileno(out), 0)) || last;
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
	window = snapshot_new();
	snapshot_merge(window, sink->so_far.snapshot);
	return window;
}

static void put_window(struct sink *sink, struct snapshot *window, bool last)
{
	struct options *options = sink->options;

	if (sink->recorder) {
		snapshot_coalesce(window);
		filter_apply(&options->filter, window);
		sink->recorder_err = recorder_add_window(sink->recorder, window);
		narrow_snapshot(window, &sink->shown);
	}
	if (options->prints)
		window = add_up(sink, window, last);
	if (options->prints && window && make_room(options, last))
		sink->view_err = view_print(&options->view, window);
	snapshot_free(window);
}

static void put_singles(struct sink *sink, struct singles *singles)
{
	filter_singles(&sink->options->filter, singles);
	if (sink->recorder)
		sink->recorder_err = recorder_add_singles(sink->recorder, singles);
	if (sink->options->prints)
		sink->view_err = view_print_singles(&sink->options->view, singles);
	singles_free(singles);
}

bool sink_put(struct sink *sink, struct parcel parcel, bool last)
{
	if (parcel.window)
		put_window(sink, parcel.window, last);
	else
		put_singles(sink, parcel.singles);
	return !sink->view_err && !sink->recorder_err;
}

static int close_recording(struct sink *sink, bool finished)
{
	const char *path = sink->options->recorder.path;
	int err = recorder_close(sink->recorder, finished && !sink->recorder_err);

	err = sink->recorder_err ?: err;
	if (err && err != -EPIPE)
		log_error("cannot write %s: %s. Its complete intervals still open.",
			  path ?: "the recording", strerror(-err));
	else if (path && finished)
		log_note("Wrote %s.", path);
	return err == -EPIPE ? 0 : err;
}

int sink_close(struct sink *sink, bool finished)
{
	int err = output_close(sink->options, sink->view_err);

	snapshot_free(sink->so_far.snapshot);
	return (sink->recorder ? close_recording(sink, finished) : 0) ?: err;
}
