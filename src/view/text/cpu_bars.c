#include "view/text/cpu_bars.h"

#include "util/mem.h"
#include "util/units.h"
#include "view/text/grid.h"
#include "view/text/notes.h"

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

void cpu_bars_print(const struct view *view, const struct snapshot *snapshot)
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
