/* The default format of top, report and latency: a headline, the rows and their notes. */
#include "util/mem.h"
#include "util/units.h"
#include "view/text/grid.h"
#include "view/text/notes.h"

/* Work has few rows, but tasks can have thousands. */
#define DEFAULT_TASK_ROWS 30
#define BAR_WIDTH 32

static const struct {
	char mark;
	const char *colour;
} looks[CPU_PARTS] = {
	[PART_TASK] = { '#', "\033[32m" },
	[PART_SOFTIRQ] = { '=', "\033[35m" },
	[PART_IRQ] = { '!', "\033[31m" },
	[PART_IDLE] = { ' ', STYLE_RESET },
};

/* `timed` are the classes of work whose CPU time is known. */
static const char *subject_of(const struct snapshot *snapshot, unsigned int timed)
{
	if (timed != (snapshot->measured.runtime & CLASSES_WORK))
		return "Interrupts";
	return timed == CLASSES_WORK ? "Kernel work" : "These classes";
}

static void print_headline(const struct view *view, const struct page *page)
{
	const struct snapshot *snapshot = page->snapshot;
	uint64_t cpu_time = snapshot_cpu_time(snapshot);
	bool switches = !measured_is_missing(&snapshot->measured, MISSING_SWITCHES);
	unsigned int timed = snapshot->measured.runtime & CLASSES_WORK &
			     (switches ? ~0U : ~CLASS_BIT(CLASS_WORKQUEUE));

	notes_print_length(view->out, snapshot);
	if (view->report == REPORT_TOP && switches)
		fprintf(view->out, ", %.1f%% busy.",
			percent_of(cpu_time - snapshot_part(snapshot, PART_IDLE), cpu_time));
	else if (view->report == REPORT_RUNTIME && timed)
		fprintf(view->out, ". %s took %.1f%% of CPU time.", subject_of(snapshot, timed),
			percent_of(page->work_ns, cpu_time));
	else if (view->report == REPORT_LATENCY)
		notes_print_waits(view->out, page);
	else
		fputc('.', view->out);
}

/* Rounding the running sum, not each part, keeps the bar at its width. */
static void print_bar(const struct view *view, const struct measured *measured,
		      const struct cpu_time *cpu, uint64_t whole)
{
	uint64_t sum = 0;
	int drawn = 0;

	fputs("  [", view->out);
	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		sum += cpu->parts[part];
		fputs(grid_style(view, looks[part].colour), view->out);
		for (; drawn + 0.5 <= percent_of(MIN(sum, whole), whole) * BAR_WIDTH / 100; drawn++)
			fputc(measured_has_part(measured, part) ? looks[part].mark : '?',
			      view->out);
	}
	fputs("]\n", view->out);
}

static void print_cpus(const struct view *view, const struct snapshot *snapshot)
{
	fprintf(view->out, "%sCPU    TASK SOFTIRQ     IRQ    IDLE%s%s  # task  = softirq  ! irq\n",
		grid_style(view, STYLE_BOLD), snapshot->measured.steal ? "   STEAL" : "",
		grid_style(view, STYLE_RESET));
	for_each_cpu_time(cpu, snapshot) {
		uint64_t whole = snapshot_cpu_length(snapshot, cpu);

		if (cpu->host && (cpu == snapshot->cpus->at || cpu->host != cpu[-1].host))
			print_escaped(view->out, "%s, %s:\n", cpu->host, time_text(whole).text);
		fprintf(view->out, "%3d", cpu->cpu);
		for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
			if (measured_has_part(&snapshot->measured, part))
				fprintf(view->out, " %6.1f%%", percent_of(cpu->parts[part], whole));
			else
				fprintf(view->out, " %7s", "-");
		}
		if (snapshot->measured.steal)
			fprintf(view->out, " %6.1f%%", percent_of(cpu->steal_ns, whole));
		print_bar(view, &snapshot->measured, cpu, whole);
	}
}

static void print_longest(const struct view *view, const struct snapshot *snapshot)
{
	const struct row *row = report_longest_row(snapshot, view->report);
	const struct stats *longest = row ? report_stats(row, view->report) : NULL;
	autofree char *name = row ? grid_label(row, "") : NULL;

	if (row)
		fprintf(view->out, "Longest: %s, from %s%s%s\n", time_text(longest->max_ns).text,
			notes_timestamp_text(snapshot, longest->max_start_ns).text,
			*name ? ", of " : "", name);
}

static void print_summary(const struct view *view, const struct page *page)
{
	const struct row_sum *all = &page->all;
	uint64_t length = snapshot_length(page->snapshot);

	fprintf(view->out, "Total: %s row%s, count %s, ", count_text(all->rows).text,
		plural(all->rows), count_text(all->count).text);
	if (view->report == REPORT_LATENCY)
		fprintf(view->out, "wait %s", time_text(all->total_ns).text);
	else
		fprintf(view->out, "self %s (%.1f%% of a CPU)", time_text(all->time_ns).text,
			percent_of(all->time_ns, length));
	fprintf(view->out, " in %s\n", time_text(length).text);
}

static void print_summed_work(FILE *out, const struct page *page)
{
	const struct row_sum *work = &page->summed_work;

	if (work->rows)
		fprintf(out, "Kernel work, for any task: %s, %.1f%% of a CPU (-k all lists it)\n",
			time_text(work->time_ns).text, percent_of(work->time_ns, page->whole_ns));
}

static void print(const struct view *view, const struct page *page)
{
	struct columns columns = grid_columns(view, page);

	if (view->pages)
		fputc('\n', view->out);
	print_headline(view, page);
	notes_print_header(view->out, "", page->snapshot);
	notes_print_open_waits(view->out, page);
	if (view->report == REPORT_TOP)
		print_cpus(view, page->snapshot);
	if (view->report == REPORT_TOP && (page->shown || page->summed_work.rows))
		fputc('\n', view->out);
	if (page->shown)
		grid_print(view, page, &columns);
	notes_print_cut(view->out, "... ", page);
	print_summed_work(view->out, page);
	if (!page->shown)
		return;
	if (view->report != REPORT_TOP)
		print_longest(view, page->snapshot);
	if (view->summary)
		print_summary(view, page);
}

const struct format format_table = {
	.name = "table",
	.for_people = true,
	.has_histograms = true,
	.sums_work = true,
	.task_rows = DEFAULT_TASK_ROWS,
	.print = print,
};
