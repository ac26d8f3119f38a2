/* The CPUs in the header: a bar for each, or a mark for each where there are too many. */
#include "data/cpus/cpus.h"
#include "tui/state.h"
#include "util/mem.h"

#include <string.h>

#define MAX_CELL_WIDTH 62
#define MIN_CELL_WIDTH 19
#define LABEL_WIDTH 4
#define LEGEND_WIDTH 59

static const char *const marks[CPU_PARTS] = { "#", "=", "!", " " };

static uint64_t whole_of(const struct cpu_time *cpu)
{
	return cpu->parts[PART_TASK] + cpu->parts[PART_SOFTIRQ] + cpu->parts[PART_IRQ] +
	       cpu->parts[PART_IDLE];
}

/* Task time counts as busy only if the source could tell it from idle time. */
static double busy_percent(const struct measured *measured, const struct cpu_time *cpu)
{
	uint64_t unknown = measured_has_part(measured, PART_TASK) ? 0 : cpu->parts[PART_TASK];

	return percent_of(whole_of(cpu) - cpu->parts[PART_IDLE] - unknown, whole_of(cpu));
}

/* Rounding the running sum, not each part, keeps the bar at its width. */
static int draw_bar(const struct measured *measured, const struct cpu_time *cpu, int y, int x,
		    int width)
{
	int room = MAX(width - (int)strlen("100%] "), 0), drawn = 0;
	uint64_t sum = 0;

	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		const char *mark = measured_has_part(measured, part) ? marks[part] : "?";

		sum += cpu->parts[part];
		for (; drawn + 0.5 <= percent_of(sum, whole_of(cpu)) * room / 100; drawn++)
			terminal_put(y, x + drawn,
				     *mark == '?' || part == PART_IDLE ? STYLE_PLAIN
								       : STYLE_TASK + part,
				     mark);
	}
	return terminal_print(y, x + room, STYLE_PLAIN, "%3.0f%%] ", busy_percent(measured, cpu));
}

static void draw_sum(const struct terminal *terminal, const struct snapshot *snapshot, int y)
{
	struct cpu_time all = { 0 };
	int x = terminal_print(y, 0, STYLE_PLAIN, "%*s[", LABEL_WIDTH, "all");

	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		all.parts[part] = snapshot_part(snapshot, part);
	for_each_cpu_time(cpu, snapshot)
		all.steal_ns += cpu->steal_ns;
	x = draw_bar(&snapshot->measured, &all, y, x,
		     MIN(terminal->width - LEGEND_WIDTH, MAX_CELL_WIDTH) - x);
	for (enum cpu_part part = 0; part < PART_IDLE; part++) {
		if (!measured_has_part(&snapshot->measured, part))
			continue;
		x = terminal_put(y, x, STYLE_TASK + part, marks[part]);
		x = terminal_print(y, x, STYLE_PLAIN, " %s %.1f%%  ", cpu_part_names[part],
				   percent_of(all.parts[part], whole_of(&all)));
	}
	if (snapshot->measured.steal)
		terminal_print(y, x, STYLE_PLAIN, "steal %.1f%%",
			       percent_of(all.steal_ns, whole_of(&all)));
}

/* Draws one character for the busiest of `count` CPUs. */
static void draw_mark(const struct measured *measured, const struct cpu_time *cpus, size_t count,
		      int y, int x)
{
	const struct cpu_time *cpu = cpus;
	enum cpu_part max = PART_TASK;
	int tenths;

	for (size_t i = 1; i < count; i++)
		cpu = busy_percent(measured, &cpus[i]) > busy_percent(measured, cpu) ? &cpus[i]
										     : cpu;
	if (!measured_has_part(measured, max) || cpu->parts[PART_SOFTIRQ] > cpu->parts[max])
		max = PART_SOFTIRQ;
	max = cpu->parts[PART_IRQ] > cpu->parts[max] ? PART_IRQ : max;
	tenths = (int)(busy_percent(measured, cpu) / 10 + 0.5);
	terminal_put(y, x, tenths ? STYLE_TASK + max : STYLE_PLAIN,
		     tenths && max != PART_TASK ? marks[max]
						: (char[]){ ".123456789#"[MIN(tenths, 10)], '\0' });
}

/* Draws the marks in groups of eight. Each line starts with the number of its first CPU. */
static int draw_grid(const struct terminal *terminal, const struct snapshot *snapshot, int y,
		     size_t lines)
{
	const struct cpus *cpus = snapshot_cpus(snapshot);
	size_t per_line = 8 * MAX((terminal->width - LABEL_WIDTH) / 9, 1);
	size_t per_mark = howmany(cpus->count, per_line * lines), mark = 0;

	for (size_t first = 0; first < cpus->count; first += per_mark, mark++) {
		int column = (int)(mark % per_line), line = y + (int)(mark / per_line);

		if (!column)
			terminal_print(line, 0, STYLE_PLAIN, "%*d", LABEL_WIDTH,
				       cpus->at[first].cpu);
		draw_mark(&snapshot->measured, cpus->at + first, MIN(per_mark, cpus->count - first),
			  line, LABEL_WIDTH + 1 + column + column / 8);
	}
	return y + (int)howmany(mark, per_line);
}

int cpus_draw(const struct terminal *terminal, const struct snapshot *snapshot, int y)
{
	size_t lines = MAX(terminal->height / 6, 1), count = snapshot_cpus(snapshot)->count;
	size_t columns =
		MAX(howmany(count, lines), MAX((size_t)terminal->width / MAX_CELL_WIDTH, 2));
	int width = terminal->width / (int)columns;

	if (!snapshot->measured.runtime)
		return y;
	draw_sum(terminal, snapshot, y++);
	if (width < MIN_CELL_WIDTH)
		return draw_grid(terminal, snapshot, y, lines);
	for (size_t i = 0; i < count; i++) {
		const struct cpu_time *cpu = &snapshot->cpus->at[i];
		int line = y + (int)(i / columns), x = (int)(i % columns) * width;

		x = terminal_print(line, x, STYLE_PLAIN, "%*d[", LABEL_WIDTH, cpu->cpu);
		draw_bar(&snapshot->measured, cpu, line, x, width - LABEL_WIDTH - 1);
	}
	return y + (int)howmany(count, columns);
}
