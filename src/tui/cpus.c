/* The CPUs in the header: a bar for each, or a mark for each where there are too many. */
#include "data/cpus/cpus.h"
#include "tui/state.h"
#include "util/mem.h"

#include <stdio.h>
#include <string.h>

#define WIDEST_CELL 62
#define NARROWEST_CELL 19
#define LABEL_WIDTH 4

static const char *const marks[CPU_PARTS] = { "#", "=", "!", " " };

static uint64_t whole_of(const struct cpu_time *cpu)
{
	return cpu->parts[PART_TASK] + cpu->parts[PART_SOFTIRQ] + cpu->parts[PART_IRQ] +
	       cpu->parts[PART_IDLE];
}

/* Of the parts that are known. */
static double busy_percent(const struct measured *measured, const struct cpu_time *cpu)
{
	uint64_t unknown = measured_has_part(measured, PART_TASK) ? 0 : cpu->parts[PART_TASK];

	return percent_of(whole_of(cpu) - cpu->parts[PART_IDLE] - unknown, whole_of(cpu));
}

/* Rounding the running sum, not each part, keeps the bar at its width. */
static int draw_bar(const struct measured *measured, const struct cpu_time *cpu, const char *label,
		    int y, int x, int width)
{
	int room = MAX(width - (int)strlen("0000[100%] "), 0), drawn = 0;
	uint64_t sum = 0;
	char text[16];

	snprintf(text, sizeof(text), "%*.*s[", LABEL_WIDTH, LABEL_WIDTH, label);
	x = terminal_put(y, x, STYLE_PLAIN, text);
	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		const char *mark = measured_has_part(measured, part) ? marks[part] : "?";

		sum += cpu->parts[part];
		for (; drawn + 0.5 <= percent_of(sum, whole_of(cpu)) * room / 100; drawn++)
			terminal_put(y, x + drawn,
				     *mark == '?' || part == PART_IDLE ? STYLE_PLAIN
								       : STYLE_TASK + part,
				     mark);
	}
	snprintf(text, sizeof(text), "%3.0f%%] ", busy_percent(measured, cpu));
	return terminal_put(y, x + room, STYLE_PLAIN, text);
}

static void draw_sum(const struct terminal *terminal, const struct snapshot *snapshot, int y)
{
	struct cpu_time all = { 0 };
	char text[32];
	int x;

	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		all.parts[part] = snapshot_part(snapshot, part);
	for (size_t i = 0; i < snapshot_cpus(snapshot)->count; i++)
		all.steal_ns += snapshot->cpus->at[i].steal_ns;
	x = draw_bar(&snapshot->measured, &all, "all", y, 0,
		     MIN(terminal->width - 59, WIDEST_CELL));
	for (enum cpu_part part = 0; part < PART_IDLE; part++) {
		if (!measured_has_part(&snapshot->measured, part))
			continue;
		x = terminal_put(y, x, STYLE_TASK + part, marks[part]);
		snprintf(text, sizeof(text), " %s %.1f%%  ", cpu_part_names[part],
			 percent_of(all.parts[part], whole_of(&all)));
		x = terminal_put(y, x, STYLE_PLAIN, text);
	}
	snprintf(text, sizeof(text), "steal %.1f%%", percent_of(all.steal_ns, whole_of(&all)));
	if (snapshot->measured.steal)
		terminal_put(y, x, STYLE_PLAIN, text);
}

/* Of the busiest of several. */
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

/* In groups of eight, with the first CPU's number in front of each line. */
static int draw_grid(const struct terminal *terminal, const struct snapshot *snapshot, int y,
		     size_t lines)
{
	size_t on_a_line = 8 * MAX((terminal->width - LABEL_WIDTH) / 9, 1);
	size_t in_a_mark = howmany(snapshot_cpus(snapshot)->count, on_a_line * lines), mark = 0;

	for (size_t first = 0; first < snapshot_cpus(snapshot)->count; first += in_a_mark, mark++) {
		int column = (int)(mark % on_a_line), line = y + (int)(mark / on_a_line);
		char label[16];

		snprintf(label, sizeof(label), "%*d", LABEL_WIDTH, snapshot->cpus->at[first].cpu);
		if (!column)
			terminal_put(line, 0, STYLE_PLAIN, label);
		draw_mark(&snapshot->measured, snapshot->cpus->at + first,
			  MIN(in_a_mark, snapshot_cpus(snapshot)->count - first), line,
			  LABEL_WIDTH + 1 + column + column / 8);
	}
	return y + (int)howmany(mark, on_a_line);
}

int cpus_draw(const struct terminal *terminal, const struct snapshot *snapshot, int y)
{
	size_t lines = MAX(terminal->height / 6, 1), count = snapshot_cpus(snapshot)->count;
	size_t columns = MAX(howmany(count, lines), MAX((size_t)terminal->width / WIDEST_CELL, 2));
	int width = terminal->width / (int)columns;

	if (!snapshot->measured.runtime)
		return y;
	draw_sum(terminal, snapshot, y++);
	if (width < NARROWEST_CELL)
		return draw_grid(terminal, snapshot, y, lines);
	for (size_t i = 0; i < count; i++) {
		char label[16];

		snprintf(label, sizeof(label), "%d", snapshot->cpus->at[i].cpu);
		draw_bar(&snapshot->measured, &snapshot->cpus->at[i], label, y + (int)(i / columns),
			 (int)(i % columns) * width, width);
	}
	return y + (int)howmany(count, columns);
}
