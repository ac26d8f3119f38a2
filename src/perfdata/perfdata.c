#include "perfdata/perfdata.h"

#include "data/cpus/cpus.h"
#include "data/events/events.h"
#include "perfdata/columns.h"
#include "perfdata/contents.h"
#include "perfdata/files.h"
#include "perfdata/profiler.h"
#include "perfdata/tracer.h"

#include <errno.h>
#include <stdio.h>

/* Such samples were dropped by the user's own filter. */
#define MISC_LOST_SAMPLES_BPF (1 << 15)

struct perfdata {
	struct file_source file;
	const struct file_settings *settings;
	struct header header;
	struct order order;
	struct sideband sideband;
	struct measured held;
	struct trace *trace;	   /* or NULL */
	struct profiler *profiler; /* or NULL */

	struct record record; /* the next */
	uint64_t time;
	bool has_record;
	uint64_t newest;
	size_t lanes_ended; /* as the tracer knows */
	uint64_t lost_in_buffers;
	uint64_t lost_in_all; /* from perf's closing count */

	struct snapshot *window; /* that is being filled; NULL after the last */
	uint64_t span_start;
	uint64_t span_stop;
	uint64_t cut_at;

	struct snapshot *finished; /* to hand over, after the singles */
	struct events *events;
};

/* perf ends a file with a count that has no time, and that takes in what the buffers reported. */
static void take_loss(struct perfdata *perfdata)
{
	const struct record *record = &perfdata->record;
	struct bytes body = record_body(record);
	uint64_t first = bytes_u64(&body), *lost = &perfdata->window->lost[LOSS_RECORDS];

	if (record->header.type == PERF_RECORD_LOST) {
		uint64_t count = bytes_u64(&body);

		*lost += count;
		perfdata->lost_in_buffers += count;
		if (perfdata->trace)
			tracer_gap(perfdata->trace, attrs_cpu(&perfdata->header.attrs, record),
				   perfdata->time);
	} else if (!(record->header.misc & MISC_LOST_SAMPLES_BPF)) {
		*(perfdata->time ? lost : &perfdata->lost_in_all) += first;
	}
}

/* Returns whether the next record, which is a sample, can be used. */
static bool read_sample(const struct perfdata *perfdata, struct sample *sample)
{
	return attrs_read_sample(&perfdata->header.attrs, &perfdata->record, sample) &&
	       !attr_is_off_cpu(sample->attr);
}

static void take_sample(struct perfdata *perfdata)
{
	struct snapshot *window = perfdata->window;
	bool in_span =
		window->start_ns >= perfdata->span_start && window->start_ns < perfdata->span_stop;
	struct attrs *attrs = &perfdata->header.attrs;
	const struct attr *attr;
	struct sample sample;

	if (!read_sample(perfdata, &sample)) {
		bool is_off_cpu = sample.attr && attr_is_off_cpu(sample.attr);

		window->lost[is_off_cpu ? LOSS_OFF_CPU : LOSS_BAD_RECORDS]++;
		return;
	}
	if (perfdata->trace && sample.attr->tracepoint)
		tracer_add(perfdata->trace, &sample);
	if (!perfdata->profiler || !sample.attr->column)
		return;
	if (!sample.counts.left && in_span)
		profiler_add(perfdata->profiler, &sample, sample.attr, window->lost);
	while ((attr = sample_next_count(attrs, &sample))) {
		if (in_span)
			profiler_add(perfdata->profiler, &sample, attr, window->lost);
	}
}

static void take_sideband(struct perfdata *perfdata)
{
	const struct thread *thread;
	enum thread_change change =
		sideband_apply(&perfdata->sideband, &perfdata->record, perfdata->time, &thread);

	if (change && perfdata->trace)
		tracer_change(perfdata->trace, thread, change, perfdata->time);
}

static void take_record(struct perfdata *perfdata)
{
	uint32_t type = perfdata->record.header.type;

	if (type == PERF_RECORD_SAMPLE)
		take_sample(perfdata);
	else if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES)
		take_loss(perfdata);
	else if (type == PERF_RECORD_THROTTLE)
		perfdata->window->lost[LOSS_THROTTLED]++;
	else
		take_sideband(perfdata);
	perfdata->newest = MAX(perfdata->newest, perfdata->time);
	perfdata->has_record = order_next(&perfdata->order, &perfdata->record, &perfdata->time);
}

static void judge(struct perfdata *perfdata)
{
	int error = perfdata->order.error;

	perfdata->file.ends_early = perfdata->header.ends_early || perfdata->order.ends_early;
	if (error && !perfdata->file.problem)
		perfdata->file.problem = mem_format("cannot be read: %s", strerror(error));
}

static const char *why_no_samples(const struct perfdata *perfdata)
{
	if (perfdata->header.hardware_trace_bytes)
		return "has only a hardware trace, which kwork does not decode; `perf inject --itrace' "
		       "makes samples of it";
	if (perfdata->window->lost[LOSS_OFF_CPU])
		return "has only samples of offcpu-time, which kwork does not decode; `perf report' "
		       "shows them";
	return perfdata->file.ends_early
		       ? "ends early, before its first sample: it was cut off, or is still being written"
		       : "is a perf.data with no samples";
}

static void begin_window(struct perfdata *perfdata, struct snapshot *window, uint64_t start_ns)
{
	const struct header *header = &perfdata->header;

	window->host = names_add(&window->names, *header->host ? header->host : ROW_UNKNOWN);
	window->start_ns = start_ns;
	window->wall_ns = start_ns + header->wall_offset_ns;
}

/* By then a pipe has said what a file has in its header. */
static void read_to_first_sample(struct perfdata *perfdata)
{
	struct header *header = &perfdata->header;

	perfdata->has_record = order_next(&perfdata->order, &perfdata->record, &perfdata->time);
	while (perfdata->has_record && (perfdata->record.header.type != PERF_RECORD_SAMPLE ||
					!read_sample(perfdata, &(struct sample){ 0 })))
		take_record(perfdata);
	header->ends_early |= header->is_directory && header->part_for_each_cpu &&
			      perfdata->order.nr_lanes <= header_cpus(header);
	if (!perfdata->has_record) {
		judge(perfdata);
		perfdata->file.problem =
			perfdata->file.problem ?: mem_strdup(why_no_samples(perfdata));
		return;
	}
	perfdata->sideband.kernel.release = *header->release ? header->release : NULL;
	perfdata->sideband.kernel.arch = header->arch;
	perfdata->sideband.files.has_our_vdso = kernel_build_is_running(&perfdata->sideband.kernel);
	if (contents_lack_formats(header) && kernel_is_running(&perfdata->sideband.kernel))
		tracepoints_read_running(&header->tracepoints);
	perfdata->held = tracer_pick_events(header);
	perfdata->held.missing |= perfdata->time ? 0 : MISSING_BIT(MISSING_TIMES);
	/* The ledger takes a time of 0 for none, and a wait's stamp takes 1 for running. */
	begin_window(perfdata, perfdata->window, MAX(perfdata->time, 2));
}

/* A stretch with no records is one window, however many intervals it lasts. */
static void plan_cut(struct perfdata *perfdata)
{
	const struct query *query = perfdata->file.query;
	uint64_t length = query->interval_ns ?: query->each_window ? DEFAULT_INTERVAL_NS : 0;
	uint64_t start = perfdata->window->start_ns;
	uint64_t empty_ns = MAX(perfdata->time, start) - start;

	if (start < perfdata->span_start)
		perfdata->cut_at = perfdata->span_start;
	else if (start >= perfdata->span_stop)
		perfdata->cut_at = UINT64_MAX;
	else if (length)
		perfdata->cut_at =
			MIN(start + MAX(empty_ns / length, 1) * length, perfdata->span_stop);
	else
		perfdata->cut_at = perfdata->span_stop;
}

/* Windows end at the edges of the span. */
static int perfdata_start(struct source *source)
{
	struct perfdata *perfdata = (struct perfdata *)source;
	const struct span *span = &perfdata->file.span;
	const struct query *query = perfdata->file.query;
	struct snapshot *window = perfdata->window;
	struct header *header = &perfdata->header;
	bool sampled = columns_pick(header, &perfdata->held, query);
	const char *problem = contents_problem(header, &perfdata->held, query, span);

	if (problem) {
		perfdata->file.problem = mem_strdup(problem);
		return -ENODATA;
	}
	span_on_clock(span, (struct instant){ window->start_ns, window->wall_ns },
		      &perfdata->span_start, &perfdata->span_stop);
	plan_cut(perfdata);
	if (sampled)
		perfdata->profiler = profiler_new(&header->attrs, &perfdata->sideband, query);
	if ((query->runtime | query->latency) && (perfdata->held.runtime | perfdata->held.latency))
		perfdata->trace = tracer_new(header, &perfdata->held, &perfdata->sideband, query,
					     perfdata->settings->row_limit, window);
	return 0;
}

/* Events that follow a task from CPU to CPU name none. */
static void add_cpus(const struct perfdata *perfdata, struct snapshot *window)
{
	const struct header *header = &perfdata->header;
	bool any = memchr(header->cpus, true, MAX_CPUS);

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (any ? header->cpus[cpu] : (unsigned int)cpu < header->online_cpus)
			snapshot_cpu(window, NULL, cpu);
	}
}

/* With -C, perf 6.12 has the forks and mappings of the other CPUs too, which it did not trace. */
static void pass_on_horizons(struct perfdata *perfdata)
{
	bool listed;

	if (!perfdata->trace || perfdata->lanes_ended == perfdata->order.lanes_ended)
		return;
	perfdata->lanes_ended = perfdata->order.lanes_ended;
	listed = header_cpus(&perfdata->header);
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (listed ? perfdata->header.cpus[cpu] : perfdata->order.cpus[cpu].lane != NULL)
			tracer_set_horizon(perfdata->trace, cpu,
					   order_horizon(&perfdata->order, cpu));
	}
}

static void take_events(struct perfdata *perfdata, size_t min)
{
	if (perfdata->trace)
		perfdata->events = tracer_take_events(perfdata->trace, min);
}

static void cut(struct perfdata *perfdata, uint64_t end_ns)
{
	struct snapshot *window = perfdata->window, *next = snapshot_new();

	window->end_ns = end_ns;
	begin_window(perfdata, next, end_ns);
	pass_on_horizons(perfdata);
	take_events(perfdata, 1);
	if (perfdata->trace)
		tracer_cut(perfdata->trace, next);
	else
		add_cpus(perfdata, window);
	if (perfdata->profiler)
		profiler_cut(perfdata->profiler, window);
	window->measured.missing |= perfdata->held.missing & MISSING_BIT(MISSING_TIMES);
	window->measured.missing |= perfdata->sideband.files.unchecked << MISSING_BUILD_IDS;
	window->lost[LOSS_HARDWARE_TRACE] = perfdata->header.hardware_trace_bytes;
	perfdata->header.hardware_trace_bytes = 0;
	perfdata->finished = window;
	perfdata->window = next;
	plan_cut(perfdata);
}

/* Until there is something to hand over. */
static void read_on(struct perfdata *perfdata)
{
	struct snapshot *window = perfdata->window;

	while (perfdata->has_record && perfdata->time < perfdata->cut_at && !perfdata->events) {
		pass_on_horizons(perfdata);
		take_record(perfdata);
		take_events(perfdata, MAX_BATCH);
	}
	if (perfdata->events)
		return;
	if (perfdata->has_record) {
		cut(perfdata, perfdata->cut_at);
	} else {
		window->lost[LOSS_RECORDS] += perfdata->lost_in_all -
					      MIN(perfdata->lost_in_all, perfdata->lost_in_buffers);
		cut(perfdata, MAX(perfdata->newest, window->start_ns) + 1);
	}
	if (perfdata->has_record && window->end_ns != perfdata->span_stop)
		return;
	snapshot_free(perfdata->window);
	perfdata->window = NULL;
	order_count_rest(&perfdata->order);
	judge(perfdata);
}

static enum source_status perfdata_next(struct source *source, struct snapshot **snapshot)
{
	struct perfdata *perfdata = (struct perfdata *)source;

	*snapshot = NULL;
	while (!perfdata->events && !perfdata->finished && perfdata->window &&
	       !perfdata->file.problem)
		read_on(perfdata);
	if (perfdata->file.problem)
		return SOURCE_FAILED;
	if (perfdata->events) {
		*snapshot = events_batch(perfdata->events);
		perfdata->events = NULL;
		return SOURCE_BATCH;
	}
	*snapshot = perfdata->finished;
	perfdata->finished = NULL;
	return *snapshot ? SOURCE_WINDOW : SOURCE_LAST;
}

static void perfdata_close(struct source *source)
{
	struct perfdata *perfdata = (struct perfdata *)source;

	free(perfdata->file.problem);
	profiler_free(perfdata->profiler);
	tracer_free(perfdata->trace);
	events_free(perfdata->events);
	snapshot_free(perfdata->finished);
	snapshot_free(perfdata->window);
	order_release(&perfdata->order);
	attrs_release(&perfdata->header.attrs);
	sideband_release(&perfdata->sideband);
	free(perfdata);
}

static void describe_origin(struct perfdata *perfdata)
{
	struct origin *origin = &perfdata->file.source.origin;
	const struct header *header = &perfdata->header;

	*origin = (struct origin){ .cpus = MIN(header->online_cpus, MAX_CPUS),
				   .wall_ns = perfdata->window->wall_ns,
				   .measured = perfdata->held,
				   .from_perf = true,
				   .whole_run = header->of_some_tasks && header->attrs.count &&
						header->attrs.at[0]->perf.enable_on_exec };
	snprintf(origin->host, sizeof(origin->host), "%s", perfdata->window->host);
	snprintf(origin->kernel, sizeof(origin->kernel), "%s", header->release);
}

struct file_source *perfdata_open(const char *path, int fd, struct bytes taken,
				  const struct file_settings *settings, struct progress *progress)
{
	struct perfdata *perfdata = mem_alloc(1, sizeof(*perfdata));

	perfdata->file.source = (struct source){
		.fd = -1, .start = perfdata_start, .next = perfdata_next, .close = perfdata_close
	};
	perfdata->settings = settings;
	perfdata->window = snapshot_new();
	perfdata->header.files = &perfdata->sideband.files;
	perfdata->order = (struct order){ .header = &perfdata->header, .progress = progress };
	sideband_init(&perfdata->sideband, &settings->symbols);
	perfdata->file.problem = files_open(&perfdata->order, path, fd, taken);
	if (!perfdata->file.problem) {
		order_begin(&perfdata->order);
		read_to_first_sample(perfdata);
	}
	if (!perfdata->file.problem)
		describe_origin(perfdata);
	return &perfdata->file;
}
