/* Trace events for programs, as CSV and as JSON Lines. */
#include "util/mem.h"
#include "util/units.h"
#include "view/csv.h"
#include "view/events/text.h"
#include "json/put.h"
#include "json/window.h"

#include <inttypes.h>

static void print_csv_titles(const struct view *view)
{
	fputs("start_ns,end_ns,time,cpu,runtime_ns,self_ns,latency_ns,id,pid,tid,lost,host,class,name,"
	      "queue,blame,chain\n",
	      view->out);
}

static void print_number(FILE *out, bool present, uint64_t number)
{
	if (present)
		fprintf(out, "%" PRIu64, number);
	fputc(',', out);
}

static void print_csv_event(const struct view *view, const struct trace_event *event)
{
	const struct row *row = &event->row;
	autofree char *blame =
		event->nr_culprits ? event_blame_text(event, event->nr_culprits) : NULL;
	autofree char *chain = event->depth ? event_chain_text(event) : NULL;
	const char *const texts[] = { row->host, class_name(row->class),
				      row->name, row->queue,
				      blame,	 chain };

	fprintf(view->out, "%" PRIu64 ",%" PRIu64 ",%s,", event->start_ns, event->end_ns,
		wall_is_known(event->wall_ns) ? fine_date_text(event->wall_ns).text : "");
	print_number(view->out, row->cpu != NO_ID, row->cpu);
	print_number(view->out, event_is_run(event), event->end_ns - event->start_ns);
	print_number(view->out, event_has_self(event), event->self_ns);
	print_number(view->out, event->has_latency, event->latency_ns);
	print_number(view->out, row->id != NO_ID, row->id);
	print_number(view->out, row->task.id.pid != NO_ID, row->task.id.pid);
	print_number(view->out, row->task.id.tid != NO_ID, row->task.id.tid);
	print_number(view->out, event->lost, event->lost);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		csv_print_text(view->out, texts[i] ?: "");
		fputc(i + 1 < ARRAY_SIZE(texts) ? ',' : '\n', view->out);
	}
}

static void print_csv_summary(const struct view *view, const struct page *page)
{
	events_print_summary(view, stderr, page->snapshot);
}

const struct format format_events_csv = {
	.name = "csv",
	.extension = ".csv",
	.print = print_csv_summary,
	.print_titles = print_csv_titles,
	.print_event = print_csv_event,
};

static void print_json_summary(const struct view *view, const struct page *page)
{
	struct json_object *line = json_new_line("summary");

	json_put_head(line, page->snapshot);
	json_put(line, "cpus", cpus_encode(page->snapshot));
	json_put_number(line, "events", view->events);
	json_write_line(view->out, line);
}

const struct format format_events_json = {
	.name = "json",
	.extension = ".json",
	.print = print_json_summary,
	.print_batch = json_write_batch,
};
