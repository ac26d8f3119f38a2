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

/* Marks samples that the user's own BPF filter dropped. */
#define MISC_LOST_SAMPLES_BPF (1 << 15)

struct perfdata {
	struct file_source file;
	const struct file_settings *settings;
	struct header header;
	struct order order;
	struct perf_sideband sideband;
	struct measured available;
	struct trace *trace;	   /* or NULL */
	struct profiler *profiler; /* or NULL */

	struct record record; /* the next record to apply */
	uint64_t time;
	bool has_record;
	uint64_t newest;
	size_t files_ended; /* when update_cpu_ends() last ran */
	uint64_t lost_in_buffers;
	uint64_t lost_in_all; /* from perf's final count */

	struct snapshot *window; /* being filled; NULL after the last */
	uint64_t span_start;
	uint64_t span_stop;
	uint64_t window_end_ns;

	struct snapshot *finished; /* returned after `events` */
	struct events *events;
};

/* perf ends a file with a total that has no time, and that includes the PERF_RECORD_LOST counts. */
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
			trace_records_lost(perfdata->trace,
					   attrs_stamp(&perfdata->header.attrs, record).cpu,
					   perfdata->time, count);
	} else if (!(record->header.misc & MISC_LOST_SAMPLES_BPF)) {
		*(perfdata->time ? lost : &perfdata->lost_in_all) += first;
	}
}

static void take_sample(struct perfdata *perfdata)
{
	struct snapshot *window = perfdata->window;
	bool in_span =
		window->start_ns >= perfdata->span_start && window->start_ns < perfdata->span_stop;
	struct attrs *attrs = &perfdata->header.attrs;
	const struct attr *attr;
	struct sample sample;

	if (!attrs_read_sample(attrs, &perfdata->record, &sample)) {
		window->lost[LOSS_BAD_RECORDS]++;
		return;
	}
	if (perfdata->trace && sample.attr->tracepoint)
		trace_add_sample(perfdata->trace, &sample);
	else
		window->lost[LOSS_OFF_CPU] += !sample.attr->column && attr_is_off_cpu(sample.attr);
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
	bool is_new;
	const struct thread *thread = perf_sideband_apply(&perfdata->sideband, &perfdata->record,
							  perfdata->time, &is_new);

	if (thread && perfdata->trace)
		trace_thread_changed(perfdata->trace, thread, is_new, perfdata->time);
}

static void next_record(struct perfdata *perfdata)
{
	perfdata->has_record = order_next(&perfdata->order, &perfdata->record, &perfdata->time);
	if (perfdata->time == TIME_AT_END)
		perfdata->time = perfdata->newest;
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
	next_record(perfdata);
}

static void update_status(struct perfdata *perfdata)
{
	int error = perfdata->order.error;

	perfdata->file.ends_early = perfdata->header.ends_early || perfdata->order.ends_early;
	if (error && !perfdata->file.problem)
		perfdata->file.problem = mem_format("cannot be read: %s", strerror(error));
}

static const char *why_no_samples(const struct perfdata *perfdata)
{
	if (perfdata->header.hardware_trace_bytes)
		return "has only a hardware trace, which kwork does not decode; `perf inject --itrace' makes samples of it";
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

/* By the first sample, a pipe has sent everything that a regular file has in its header. */
static void read_to_first_sample(struct perfdata *perfdata)
{
	struct header *header = &perfdata->header;

	next_record(perfdata);
	while (perfdata->has_record &&
	       (perfdata->record.header.type != PERF_RECORD_SAMPLE ||
		!attrs_read_sample(&header->attrs, &perfdata->record, &(struct sample){ 0 })))
		take_record(perfdata);
	header->ends_early |= header->is_directory && header->file_for_each_cpu &&
			      perfdata->order.nr_files <= header->nr_cpus;
	if (!perfdata->has_record) {
		update_status(perfdata);
		perfdata->file.problem =
			perfdata->file.problem ?: mem_strdup(why_no_samples(perfdata));
		return;
	}
	perfdata->sideband.kernel.release = *header->release ? header->release : NULL;
	perfdata->sideband.kernel.arch = header->arch;
	perfdata->sideband.files.has_our_vdso = kernel_build_is_running(&perfdata->sideband.kernel);
	perfdata->sideband.files.is_monotonic = attrs_are_monotonic(&header->attrs);
	perfdata->sideband.by_frame_pointer = attrs_have_user_chains(&header->attrs);
	if (contents_lack_formats(header) && kernel_is_running(&perfdata->sideband.kernel))
		tracepoints_read_running(&header->tracepoints);
	perfdata->available = trace_pick_events(header);
	perfdata->available.missing |= perfdata->time ? 0 : MISSING_BIT(MISSING_TIMES);
	/* A time of 0 means "none" to the ledger, so windows start later. */
	begin_window(perfdata, perfdata->window, MAX(perfdata->time, 2));
}

/* A period with no records is one window, however many intervals it lasts. */
static void plan_window_end(struct perfdata *perfdata)
{
	const struct query *query = perfdata->file.query;
	uint64_t length = query->interval_ns ?: query->each_window ? DEFAULT_INTERVAL_NS : 0;
	uint64_t start = perfdata->window->start_ns;
	uint64_t empty_ns = MAX(perfdata->time, start) - start;

	if (start < perfdata->span_start)
		perfdata->window_end_ns = perfdata->span_start;
	else if (start >= perfdata->span_stop)
		perfdata->window_end_ns = UINT64_MAX;
	else if (length)
		perfdata->window_end_ns =
			MIN(start + MAX(empty_ns / length, 1) * length, perfdata->span_stop);
	else
		perfdata->window_end_ns = perfdata->span_stop;
}

/* Windows end at the edges of the span. */
static int perfdata_start(struct source *source)
{
	struct perfdata *perfdata = (struct perfdata *)source;
	const struct span *span = &perfdata->file.span;
	const struct query *query = perfdata->file.query;
	struct snapshot *window = perfdata->window;
	struct header *header = &perfdata->header;
	bool sampled = columns_pick(header, &perfdata->available, query);
	const char *problem = contents_problem(header, &perfdata->available, query, span);

	if (problem) {
		perfdata->file.problem = mem_strdup(problem);
		return -ENODATA;
	}
	span_on_clock(span, (struct instant){ window->start_ns, window->wall_ns },
		      &perfdata->span_start, &perfdata->span_stop);
	plan_window_end(perfdata);
	if (!(query->keys & BY(ANCESTORS)))
		perf_sideband_drop_ancestors(&perfdata->sideband);
	if (sampled)
		perfdata->profiler = profiler_new(&header->attrs, &perfdata->sideband, query);
	if ((query->runtime | query->latency) &&
	    (perfdata->available.runtime | perfdata->available.latency))
		perfdata->trace = trace_new(header, &perfdata->available, &perfdata->sideband,
					    query, perfdata->settings->row_limit, window);
	if (perfdata->trace)
		trace_set_span_start(perfdata->trace, perfdata->span_start);
	return 0;
}

/* Per-task events are not bound to a CPU, and then every online CPU counts. */
static void add_cpus(const struct perfdata *perfdata, struct snapshot *window)
{
	const struct header *header = &perfdata->header;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (header->nr_cpus ? header->cpus[cpu] : (unsigned int)cpu < header->online_cpus)
			snapshot_cpu(window, NULL, cpu);
	}
}

/* With -C, perf 6.12 also has sideband records from the CPUs that it did not trace. */
static void update_cpu_ends(struct perfdata *perfdata)
{
	const struct header *header = &perfdata->header;

	if (!perfdata->trace || perfdata->files_ended == perfdata->order.files_ended)
		return;
	perfdata->files_ended = perfdata->order.files_ended;
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (header->nr_cpus ? header->cpus[cpu] : perfdata->order.cpus[cpu].file != NULL)
			trace_set_cpu_end(perfdata->trace, cpu,
					  order_cpu_end(&perfdata->order, cpu));
	}
}

static void take_events(struct perfdata *perfdata, size_t min)
{
	if (perfdata->trace)
		perfdata->events = trace_take_events(perfdata->trace, min);
}

static void end_window(struct perfdata *perfdata, uint64_t end_ns)
{
	struct snapshot *window = perfdata->window, *next = snapshot_new();

	window->end_ns = end_ns;
	begin_window(perfdata, next, end_ns);
	update_cpu_ends(perfdata);
	take_events(perfdata, 1);
	if (perfdata->trace)
		trace_end_window(perfdata->trace, next);
	else
		add_cpus(perfdata, window);
	if (perfdata->profiler)
		profiler_end_window(perfdata->profiler, window);
	window->measured.missing |= perfdata->available.missing & MISSING_BIT(MISSING_TIMES);
	window->measured.missing |=
		MISSING_IF(perfdata->sideband.by_frame_pointer, MISSING_CALLERS);
	window->measured.missing |= perfdata->sideband.files.unchecked << MISSING_BUILD_IDS;
	window->measured.ancestors = perfdata->sideband.keeps_ancestors;
	window->lost[LOSS_HARDWARE_TRACE] = perfdata->header.hardware_trace_bytes;
	perfdata->header.hardware_trace_bytes = 0;
	perfdata->finished = window;
	perfdata->window = next;
	plan_window_end(perfdata);
}

/* Lists what is still going on when the data ends. */
static void list_open_events(struct perfdata *perfdata, uint64_t time)
{
	if (!perfdata->trace)
		return;
	trace_list_open_sleeps(perfdata->trace, time);
	trace_list_open_slices(perfdata->trace, time);
}

/* Reads until a batch of trace events or a window is complete. */
static void read_records(struct perfdata *perfdata)
{
	struct snapshot *window = perfdata->window;

	while (perfdata->has_record && perfdata->time < perfdata->window_end_ns &&
	       !perfdata->events) {
		update_cpu_ends(perfdata);
		take_record(perfdata);
		take_events(perfdata, MAX_BATCH);
	}
	if (perfdata->events)
		return;
	if (perfdata->has_record) {
		if (perfdata->file.query->timeline &&
		    perfdata->window_end_ns == perfdata->span_stop)
			list_open_events(perfdata, perfdata->span_stop - 1);
		end_window(perfdata, perfdata->window_end_ns);
	} else {
		window->lost[LOSS_RECORDS] += perfdata->lost_in_all -
					      MIN(perfdata->lost_in_all, perfdata->lost_in_buffers);
		list_open_events(perfdata, perfdata->newest);
		end_window(perfdata, MAX(perfdata->newest, window->start_ns) + 1);
	}
	if (perfdata->has_record && window->end_ns != perfdata->span_stop)
		return;
	snapshot_free(perfdata->window);
	perfdata->window = NULL;
	order_count_rest(&perfdata->order);
	update_status(perfdata);
}

static enum source_status perfdata_next(struct source *source, struct snapshot **snapshot)
{
	struct perfdata *perfdata = (struct perfdata *)source;

	*snapshot = NULL;
	while (!perfdata->events && !perfdata->finished && perfdata->window &&
	       !perfdata->file.problem)
		read_records(perfdata);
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
	trace_free(perfdata->trace);
	events_free(perfdata->events);
	snapshot_free(perfdata->finished);
	snapshot_free(perfdata->window);
	order_release(&perfdata->order);
	attrs_release(&perfdata->header.attrs);
	perf_sideband_release(&perfdata->sideband);
	free(perfdata);
}

static void describe_origin(struct perfdata *perfdata)
{
	struct origin *origin = &perfdata->file.source.origin;
	const struct header *header = &perfdata->header;

	*origin = (struct origin){ .cpus = MIN(header->online_cpus, MAX_CPUS),
				   .wall_ns = perfdata->window->wall_ns,
				   .measured = perfdata->available,
				   .details = header->details,
				   .from_perf = true,
				   .whole_run = header->per_task && header->attrs.count &&
						header->attrs.at[0]->perf.enable_on_exec };
	snprintf(origin->host, sizeof(origin->host), "%s", perfdata->window->host);
	snprintf(origin->kernel, sizeof(origin->kernel), "%s", header->release);
	pointers_for_each(attr, header->attrs.at, header->attrs.count)
		perfdata->file.has_stacks |=
			!attr_is_dummy(attr) && (attr->perf.type != PERF_TYPE_TRACEPOINT ||
						 (attr->perf.sample_type & PERF_SAMPLE_CALLCHAIN));
	snprintf(origin->details.arch, sizeof(origin->details.arch), "%s", header->arch);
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
	perf_sideband_init(&perfdata->sideband, &settings->symbols);
	perfdata->file.problem = files_open(&perfdata->order, path, fd, taken);
	if (!perfdata->file.problem) {
		order_begin(&perfdata->order);
		read_to_first_sample(perfdata);
	}
	if (!perfdata->file.problem)
		describe_origin(perfdata);
	return &perfdata->file;
}
