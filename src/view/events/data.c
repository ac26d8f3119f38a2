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
	      "queue,blame,chain,state,kind,call,idle,waker_class,waker,waker_tid,container,pod,namespace\n",
	      view->out);
}

static void print_csv_state(FILE *out, const struct trace_event *event)
{
	const struct sleep *sleep = event->state == STATE_ASLEEP ? &event->row.sleep : &NO_SLEEP;

	csv_print_text(out, event->lost ? NULL : state_names[event->state], ',');
	csv_print_text(out, sleep_kind_name(sleep->kind), ',');
	csv_print_text(out, sleep->call, ',');
	csv_print_text(out, !sleep->kind ? NULL : sleep->idle ? "yes" : "no", ',');
	csv_print_text(out, class_name(sleep->waker_class), ',');
	csv_print_text(out, sleep->waker, ',');
	csv_print_number(out, sleep->waker_tid != NO_ID, sleep->waker_tid, ',');
}

static void print_csv_event(const struct view *view, const struct trace_event *event)
{
	const struct row *row = &event->row;
	autofree char *blame =
		event->nr_culprits ? event_blame_text(event, event->nr_culprits) : NULL;
	autofree char *chain = event->depth ? event_chain_text(event) : NULL;
	FILE *out = view->out;

	fprintf(out, "%" PRIu64 ",%" PRIu64 ",%s,", event->start_ns, event->end_ns,
		wall_is_known(event->wall_ns)
			? wall_text(event->wall_ns, WALL_DATE | WALL_UTC | WALL_MICROSECONDS).text
			: "");
	csv_print_number(out, row->cpu != NO_ID, row->cpu, ',');
	csv_print_number(out, event_is_run(event), event->end_ns - event->start_ns, ',');
	csv_print_number(out, event_has_self(event), event->self_ns, ',');
	csv_print_number(out, event->has_latency, event->latency_ns, ',');
	csv_print_number(out, row->id != NO_ID, row->id, ',');
	csv_print_number(out, row->task.id.pid != NO_ID, row->task.id.pid, ',');
	csv_print_number(out, row->task.id.tid != NO_ID, row->task.id.tid, ',');
	csv_print_number(out, event->lost, event->lost, ',');
	csv_print_text(out, row->host, ',');
	csv_print_text(out, class_name(row->class), ',');
	csv_print_text(out, row->name, ',');
	csv_print_text(out, row->queue, ',');
	csv_print_text(out, blame, ',');
	csv_print_text(out, chain, ',');
	print_csv_state(out, event);
	csv_print_text(out, row->task.cgroup.container, ',');
	csv_print_text(out, row->task.cgroup.pod, ',');
	csv_print_text(out, row->task.cgroup.namespace, '\n');
}

const struct format format_events_csv = {
	.name = "csv",
	.extension = ".csv",
	.print = events_print_summary,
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
