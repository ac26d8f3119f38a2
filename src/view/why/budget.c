#include "view/why/budget.h"

#include "data/cpus/cpus.h"

static void add(struct budget *budget, struct budget_entry entry)
{
	budget->at[budget->count++] = entry;
	budget->total_ns += entry.ns;
}

static void add_cpu_parts(struct budget *budget, const struct snapshot *snapshot)
{
	static const struct budget_entry parts[CPU_PARTS] = { { .key = "task_ns", "tasks" },
							      { .key = "softirq_ns", "softirqs" },
							      { .key = "irq_ns", "IRQs" },
							      { .key = "idle_ns", "idle" } };

	for (enum cpu_part part = 0; snapshot->measured.runtime && part < CPU_PARTS; part++) {
		struct budget_entry entry = parts[part];

		entry.ns = snapshot_part(snapshot, part);
		if (measured_has_part(&snapshot->measured, part))
			add(budget, entry);
	}
}

static void add_task_parts(struct budget *budget, const struct why *why)
{
	static const struct {
		enum cause_kind needs;
		struct budget_entry entry;
	} parts[BUDGET_PARTS] = {
		{ CAUSE_CPU, { .key = "running_ns", "running" } },
		{ CAUSE_LOCK, { "interrupted_ns", "interrupted", .is_rare = true } },
		{ CAUSE_STEAL, { "stolen_ns", "stolen", .is_rare = true } },
		{ CAUSE_RUNQUEUE, { .key = "waiting_ns", "waiting for a CPU" } },
		{ CAUSE_LOCK, { .key = "blocked_ns", "blocked" } },
		{ CAUSE_LOCK, { .key = "idle_ns", "idle" } },
	};

	for (enum budget_part part = 0; part < BUDGET_PARTS; part++) {
		struct budget_entry entry = parts[part].entry;

		entry.ns = why->budget[part];
		if (entry.ns || !(why->unmeasured & CAUSE_BIT(parts[part].needs)))
			add(budget, entry);
	}
}

static double rest_of(const struct budget *budget, const struct budget_entry *entry)
{
	return percent_of(entry->ns, budget->total_ns) - entry->percent;
}

/* Each is rounded down, and then those with the largest rests are rounded up. */
static void set_percents(struct budget *budget)
{
	int left = 100;

	array_for_each(entry, budget->at, budget->count) {
		entry->percent = (int)percent_of(entry->ns, budget->total_ns);
		left -= entry->percent;
	}
	for (; budget->total_ns && left > 0; left--) {
		struct budget_entry *largest = budget->at;

		array_for_each(entry, budget->at, budget->count)
			largest =
				rest_of(budget, entry) > rest_of(budget, largest) ? entry : largest;
		largest->percent++;
	}
}

struct budget budget_of(const struct why_report *report)
{
	struct budget budget = { 0 };

	if (report->why.subject == WHY_OF_MACHINE)
		add_cpu_parts(&budget, report->snapshot);
	else
		add_task_parts(&budget, &report->why);
	set_percents(&budget);
	return budget;
}
