/* Trace Event JSON, which Perfetto opens. Each batch and window is written as it arrives. */
#include "util/text.h"
#include "view/events/text.h"
#include "view/events/trace/counters.h"
#include "view/events/trace/slices.h"
#include "json/window.h"

/* The resolution of the counters, for a source that can choose. */
#define WINDOW_NS (10 * NS_PER_MS)

struct host {
	UT_hash_handle hh;
	struct axis_host clocks;
	struct tracks tracks;
	struct counters counters;
	char name[];
};

struct document {
	struct trace_writer writer;
	struct axis axis;
	struct host *hosts;
};

static struct document *document_of(struct view *view)
{
	struct document *document = view->state;

	if (!document) {
		document = view->state = mem_alloc(1, sizeof(*document));
		trace_writer_begin(&document->writer, view->out);
	}
	return document;
}

static struct host *host_named(struct view *view, const char *name)
{
	struct document *document = document_of(view);
	size_t index = HASH_COUNT(document->hosts);
	struct host *host = hash_get_str(document->hosts, name, name ?: ROW_UNKNOWN);

	if (!host->tracks.writer)
		host->tracks = tracks_of_host(&document->writer, index,
					      view->several_hosts || index ? host->name : NULL);
	return host;
}

static void add_batch(struct view *view, const struct snapshot *batch)
{
	struct axis *axis = &document_of(view)->axis;

	array_for_each(event, batch->events->at, batch->events->count) {
		struct host *host = host_named(view, event->row.host);
		struct instant start = { event->start_ns, event->wall_ns };

		slices_add_event(&host->tracks, event,
				 axis_place(axis, &host->clocks, start, event->end_ns));
	}
}

/* A window that merges several hosts is on the clock of one, which is its `host`. */
static void add_window(struct view *view, const struct snapshot *window)
{
	struct host *host = host_named(view, window->host);
	struct instant start = { window->start_ns, window->wall_ns };
	struct axis_range range =
		axis_place(&document_of(view)->axis, &host->clocks, start, window->end_ns);
	const char *done = NULL;

	slices_add_losses(&host->tracks, window, range);
	for_each_cpu_time(time, window) {
		const char *name = time->host ?: window->host;

		if (text_compare(name, done) == 0)
			continue;
		host = host_named(view, name);
		counters_add_window(&host->counters, &host->tracks, window, name, view->filter,
				    range);
		done = name;
	}
}

static void print_end(const struct view *view, const struct page *page)
{
	struct document *document = view->state;
	struct json_object *summary = json_new_line("summary");

	hash_for_each(host, document->hosts) {
		slices_finish(&host->tracks);
		counters_finish(&host->counters, &host->tracks);
	}
	json_put_head(summary, page->snapshot);
	json_put_number(summary, "events", view->events);
	json_put_number(summary, "origin_ns", document->axis.origin_ns);
	trace_writer_end(&document->writer, summary);
	events_print_summary(view, page);
}

static void host_free(struct host *host)
{
	tracks_release(&host->tracks);
	counters_release(&host->counters);
	free(host);
}

static void release(struct view *view)
{
	struct document *document = view->state;

	hash_free(document->hosts, host_free);
	free(document);
}

const struct format format_events_trace = {
	.name = "trace",
	.extension = ".trace",
	.one_document = true,
	.add_window = add_window,
	.add_batch = add_batch,
	.release = release,
	.window_ns = WINDOW_NS,
	.print = print_end,
};
