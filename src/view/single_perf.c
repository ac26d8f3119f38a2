/* The columns of `perf kwork timehist`. */
#include "util/mem.h"
#include "util/units.h"
#include "view/perf_names.h"
#include "view/single_text.h"

#define TITLES " %-17.17s  %-17.17s  %-6.6s  %-30.30s  %-10.10s  %-10.10s\n"
#define RULE "------------------------------"

static void print_titles(const struct view *view)
{
	fprintf(view->out, TITLES, "Runtime start", "Runtime end", "Cpu", "Kwork name", "Runtime",
		"Delaytime");
	fprintf(view->out, TITLES, "", "", "", "(TYPE)NAME:NUM", "(msec)", "(msec)");
	fprintf(view->out, TITLES, RULE, RULE, RULE, RULE, RULE, RULE);
}

static void print_moment(FILE *out, uint64_t ns)
{
	fprintf(out, " %10llu.%06llu ", ns / NS_PER_S, ns % NS_PER_S / NS_PER_US);
}

static void print_milliseconds(FILE *out, bool present, uint64_t ns)
{
	if (present)
		fprintf(out, " %10.3f ", (double)ns / NS_PER_MS);
	else
		fprintf(out, " %10s ", "");
}

static void print_single(const struct view *view, const struct single *single)
{
	autofree char *name = perf_name(&single->row);

	if (single->lost) {
		single_print_gap(view->out, "# ", single);
		return;
	}
	print_moment(view->out, single->start_ns);
	print_moment(view->out, single->end_ns);
	fprintf(view->out, " [%04d]  %-30s ", single->row.cpu, name);
	print_milliseconds(view->out, single_is_run(single), single->end_ns - single->start_ns);
	print_milliseconds(view->out, single->has_latency, single->latency_ns);
	single_print_causes(view->out, single);
}

static void print(const struct view *view, const struct page *page)
{
	singles_print_summary(view, stderr, page->snapshot);
}

const struct format format_singles_perf = {
	.name = "perf",
	.print = print,
	.print_titles = print_titles,
	.print_single = print_single,
};
