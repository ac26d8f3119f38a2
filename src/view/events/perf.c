/* The columns of `perf kwork timehist`. */
#include "util/mem.h"
#include "util/units.h"
#include "view/events/text.h"
#include "view/totals/perf_names.h"

#define TITLES " %-17.17s  %-17.17s  %-6.6s  %-30.30s  %-10.10s  %-10.10s\n"
#define RULE "------------------------------"

static void print_titles(const struct view *view)
{
	fprintf(view->out, TITLES, "Runtime start", "Runtime end", "Cpu", "Kwork name", "Runtime",
		"Delaytime");
	fprintf(view->out, TITLES, "", "", "", "(TYPE)NAME:NUM", "(msec)", "(msec)");
	fprintf(view->out, TITLES, RULE, RULE, RULE, RULE, RULE, RULE);
}

static void print_milliseconds(FILE *out, bool present, uint64_t ns)
{
	if (present)
		fprintf(out, " %10.3f ", (double)ns / NS_PER_MS);
	else
		fprintf(out, " %10s ", "");
}

static void print_event(const struct view *view, const struct trace_event *event)
{
	autofree char *name = perf_name(&event->row);

	if (event->lost) {
		event_print_gap(view->out, "# ", event);
		return;
	}
	fprintf(view->out, " %s  %s  [%04d]  %-30s ", perf_timestamp(event->start_ns).text,
		perf_timestamp(event->end_ns).text, event->row.cpu, name);
	print_milliseconds(view->out, event_is_run(event), event->end_ns - event->start_ns);
	print_milliseconds(view->out, event->has_latency, event->latency_ns);
	event_print_causes(view->out, event);
}

const struct format format_events_perf = {
	.name = "perf",
	.print = events_print_summary,
	.print_titles = print_titles,
	.print_event = print_event,
};
