/* Trace events for people. Each is printed on arrival, so the column widths are fixed. */
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "view/events/text.h"
#include "view/text/grid.h"

#include <string.h>

#define LAYOUT "%-*s  %-*s  %3s  %7s  %7s  %-9s  "
#define HOST_WIDTH 12

/* The width of a timestamp, which depends on the time zone. */
static int timestamp_width(void)
{
	return (int)strlen(wall_text(clock_ns(CLOCK_REALTIME), WALL_MICROSECONDS).text);
}

static void print_titles(const struct view *view)
{
	fputs(grid_style(view, STYLE_BOLD), view->out);
	if (view->several_hosts)
		fprintf(view->out, "%-*s  ", HOST_WIDTH, "HOST");
	fprintf(view->out, LAYOUT "NAME%s\n", timestamp_width(), "START", timestamp_width(), "END",
		"CPU", "RUNTIME", "DELAY", "CLASS", grid_style(view, STYLE_RESET));
}

static void print_host(FILE *out, const char *host)
{
	autofree char *escaped = text_escape(host ?: "-");

	fprintf(out, "%s%*s  ", escaped, MAX(HOST_WIDTH - text_width(escaped), 0), "");
}

static void print_fields(FILE *out, const struct trace_event *event)
{
	const struct row *row = &event->row;
	autofree char *name = text_escape(row_label(row) ?: ROW_UNKNOWN);
	autofree char *place = grid_place(row);
	autofree char *cpu = mem_format("%d", row->cpu);

	fprintf(out, LAYOUT "%s", timestamp_width(),
		wall_text(event->wall_ns, WALL_MICROSECONDS).text, timestamp_width(),
		wall_text(event_end_wall_ns(event), WALL_MICROSECONDS).text,
		row->cpu == NO_ID ? "-" : cpu,
		event_is_run(event) ? time_text(event->end_ns - event->start_ns).text : "-",
		event->has_latency ? time_text(event->latency_ns).text : "-",
		class_name(row->class), name);
	if (row->task.id.tid != NO_ID)
		fprintf(out, ":%d", row->task.id.tid);
	fputs(place, out);
	event_print_causes(out, event);
}

static void print_event(const struct view *view, const struct trace_event *event)
{
	if (view->several_hosts)
		print_host(view->out, event->row.host);
	if (event->lost)
		event_print_gap(view->out, "... ", event);
	else
		print_fields(view->out, event);
}

const struct format format_events = {
	.name = "table",
	.for_people = true,
	.print = events_print_summary,
	.print_titles = print_titles,
	.print_event = print_event,
};
