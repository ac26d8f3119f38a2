/* The tables of `perf kwork` in Linux 6.12, for scripts that were written to read those. */
#include "util/mem.h"
#include "util/units.h"
#include "view/text/notes.h"
#include "view/totals/perf_names.h"

#include <inttypes.h>
#include <string.h>

#define WORK_RULE 128
#define TOP_RULE 52
#define LOAD_WIDTH 30
#define LOAD_BAR "||||||||||||||||||||||||||||||"

static double ms(uint64_t ns)
{
	return (double)ns / NS_PER_MS;
}

static void print_rule(FILE *out, int width)
{
	fputc(' ', out);
	while (width--)
		fputc('-', out);
	fputc('\n', out);
}

static void print_work_row(FILE *out, const struct row *row, const struct stats *stats,
			   bool latency)
{
	autofree char *name = perf_name(row);

	fprintf(out, "  %-30s |", name);
	if (row->cpu == NO_ID)
		fputs("    - |", out);
	else
		fprintf(out, " %04d |", row->cpu);
	fprintf(out, " %10.3f ms | %9" PRIu64 " | %10.3f ms |",
		ms(stats->total_ns) / (latency ? (double)stats->count : 1), stats->count,
		ms(stats->max_ns));
	fprintf(out, " %s s | %s s |\n", perf_timestamp(stats->max_start_ns).text,
		perf_timestamp(stats->max_start_ns + stats->max_ns).text);
}

static void print_summary(FILE *out, const struct page *page)
{
	uint64_t length = snapshot_length(page->snapshot);

	fprintf(out, "  Total count            : %9" PRIu64 "\n", page->all.count);
	fprintf(out, "  Total runtime   (msec) : %9.3f (%.3f%% load average)\n",
		ms(page->all.total_ns), percent_of(page->all.total_ns, length));
	fprintf(out, "  Total time span (msec) : %9.3f\n", ms(length));
	print_rule(out, WORK_RULE);
}

static void print_work(const struct view *view, const struct page *page)
{
	static const char *const titles[2][4] = {
		{ "Total Runtime", "Max runtime", "Max runtime start", "Max runtime end" },
		{ "Avg delay", "Max delay", "Max delay start", "Max delay end" },
	};
	bool latency = view->report == REPORT_LATENCY;
	const char *const *title = titles[latency];

	fprintf(view->out, "\n  %-30s | Cpu  | %-13s | Count     | %-13s | %-19s | %-19s |\n",
		"Kwork Name", title[0], title[1], title[2], title[3]);
	print_rule(view->out, WORK_RULE);
	array_for_each(row, page->rows, page->shown) {
		/* perf has no rows for the threads of interrupts. */
		if (report_stats(row, view->report) &&
		    row_irq_of_thread(row->name, row->class == CLASS_IRQ) == NO_ID)
			print_work_row(view->out, row, report_stats(row, view->report), latency);
	}
	print_rule(view->out, WORK_RULE);
	if (view->summary)
		print_summary(view->out, page);
}

static struct short_text part_text(const struct snapshot *snapshot, enum cpu_part part,
				   double percent)
{
	struct short_text out = { "      -" };

	if (measured_has_part(&snapshot->measured, part))
		snprintf(out.text, sizeof(out.text), "%6.2f%%", percent);
	return out;
}

static struct short_text share_text(const struct snapshot *snapshot, enum cpu_part part)
{
	return part_text(snapshot, part,
			 percent_of(snapshot_part(snapshot, part), snapshot_cpu_time(snapshot)));
}

static void print_loads(FILE *out, const struct snapshot *snapshot)
{
	fprintf(out, "\nTotal  : %10.3f ms, %zu cpus\n", ms(snapshot_cpu_time(snapshot)),
		snapshot_cpus(snapshot)->count);
	fprintf(out, "%%Cpu(s): %s id, %s hi, %s si\n", share_text(snapshot, PART_IDLE).text,
		share_text(snapshot, PART_IRQ).text, share_text(snapshot, PART_SOFTIRQ).text);
	for_each_cpu_time(cpu, snapshot) {
		uint64_t length = snapshot_cpu_length(snapshot, cpu);
		double load = percent_of(length - MIN(cpu->parts[PART_IDLE], length), length);
		int bars = measured_has_part(&snapshot->measured, PART_IDLE)
				   ? (int)(load * LOAD_WIDTH / 100)
				   : 0;

		fprintf(out, "%%Cpu%-4d[%-*.*s %s]\n", cpu->cpu, LOAD_WIDTH, bars, LOAD_BAR,
			part_text(snapshot, PART_IDLE, load).text);
	}
}

/* perf shows the process and marks kernel threads only with -b, so not for a perf.data. */
static void print_task_row(const struct view *view, const struct row *row, uint64_t length)
{
	bool bracketed = row->task.kernel_thread && !view->of_perf_data;

	fprintf(view->out, "  %7d", MAX(row->task.id.tid, 0));
	if (!view->of_perf_data)
		fprintf(view->out, "  %7d", MAX(row->task.id.pid, 0));
	print_escaped(view->out, "  %6.2f  %13.3f ms  %s%s%s\n",
		      percent_of(row->runtime_ns, length), ms(row->runtime_ns),
		      bracketed ? "[" : "", row_label(row) ?: "", bracketed ? "]" : "");
}

static void print_top(const struct view *view, const struct page *page)
{
	const char *process = view->of_perf_data ? "" : "     SPID";

	print_loads(view->out, page->snapshot);
	fprintf(view->out, "\n  %7s%s  %6s  %16s  %-16s\n ", "PID", process, "%CPU", "RUNTIME",
		"COMMAND");
	print_rule(view->out, TOP_RULE + (int)strlen(process));
	array_for_each(row, page->rows, page->shown)
		print_task_row(view, row, page_whole(page, row));
}

static void print(const struct view *view, const struct page *page)
{
	if (view->report == REPORT_TOP)
		print_top(view, page);
	else
		print_work(view, page);
	fputc('\n', view->out);
	notes_print_losses(stderr, page->snapshot);
	notes_print_cut(stderr, "Left out: ", page);
}

static bool is_task_that_ran(const struct row *row, const void *unused)
{
	return row->class == CLASS_TASK && row->runtime_ns;
}

/* perf's top lists tasks only, and among them each CPU's idle task. */
static void prepare(const struct view *view, struct snapshot *snapshot)
{
	if (view->report != REPORT_TOP)
		return;
	snapshot_keep_rows(snapshot, is_task_that_ran, NULL);
	for_each_cpu_time(cpu, snapshot) {
		autofree char *name = mem_format("swapper/%d", cpu->cpu);
		struct row idle = row_blank(CLASS_TASK);

		idle.name = name;
		idle.host = cpu->host;
		idle.cpu = cpu->cpu;
		idle.task.kernel_thread = true;
		idle.runtime_ns = cpu->parts[PART_IDLE];
		idle.cpu_ns = idle.runtime_ns;
		if (idle.runtime_ns && measured_has_part(&snapshot->measured, PART_IDLE))
			snapshot_add_row(snapshot, &idle);
	}
}

static const char *refuses(enum report report, unsigned int classes)
{
	if (report == REPORT_RUNTIME && !(classes & CLASSES_WORK))
		return "perf's report has no rows for tasks; use `kwork top --format perf`";
	if (report == REPORT_TOP && !(classes & CLASS_BIT(CLASS_TASK)))
		return "perf's top has rows for tasks only; add -k sched";
	return NULL;
}

const struct format format_perf = {
	.name = "perf",
	.fixed_fields = true,
	.per_cpu = true,
	.default_sort = { [REPORT_TOP] = "total",
			  [REPORT_RUNTIME] = "total max count",
			  [REPORT_LATENCY] = "avg max count" },
	.refuses = refuses,
	.prepare = prepare,
	.print = print,
};
