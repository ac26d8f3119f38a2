#include "model/snapshot.h"

#include "util/mem.h"
#include "util/text.h"

#include <string.h>

/* Years of a clock that is set every hour. */
#define MAX_STEPS 32768

const char *const cpu_part_names[CPU_PARTS] = { "task", "softirq", "irq", "idle" };

void measured_add(struct measured *into, const struct measured *from)
{
	into->runtime |= from->runtime;
	into->latency |= from->latency;
	into->events |= from->events;
	into->events_min_ns = MAX(into->events_min_ns, from->events_min_ns);
	into->steal |= from->steal;
	into->stolen |= from->stolen;
	into->cgroups |= from->cgroups;
	into->queuers |= from->queuers;
	into->missing |= from->missing;
}

bool measured_is_missing(const struct measured *measured, enum missing_input input)
{
	return measured->missing & MISSING_BIT(input);
}

bool measured_shows_irq_threads(const struct measured *measured)
{
	return (measured->runtime & CLASS_BIT(CLASS_IRQ)) &&
	       !((measured->runtime | measured->latency) & CLASS_BIT(CLASS_TASK));
}

bool measured_has_part(const struct measured *measured, enum cpu_part part)
{
	static const enum missing_input needs[CPU_PARTS] = { MISSING_SWITCHES, MISSING_SOFTIRQS,
							     MISSING_IRQS, MISSING_SWITCHES };

	return measured->runtime && !measured_is_missing(measured, needs[part]);
}

struct snapshot *snapshot_new(void)
{
	return mem_alloc(1, sizeof(struct snapshot));
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		row_release(&snapshot->rows[i]);
	free(snapshot->rows);
	free(snapshot->cpus);
	free(snapshot->steps);
	profile_free(snapshot->profile);
	blame_free(snapshot->blame);
	names_free(&snapshot->names);
	free(snapshot);
}

uint64_t snapshot_length(const struct snapshot *snapshot)
{
	return snapshot->end_ns - snapshot->start_ns - snapshot->gaps_ns;
}

uint64_t snapshot_cpu_length(const struct snapshot *snapshot, const struct cpu_time *cpu)
{
	return cpu->length_ns ?: snapshot_length(snapshot);
}

uint64_t snapshot_host_length(const struct snapshot *snapshot, const char *host)
{
	for (size_t i = 0; host && i < snapshot->nr_cpus; i++) {
		if (snapshot->cpus[i].host == host)
			return snapshot_cpu_length(snapshot, &snapshot->cpus[i]);
	}
	return snapshot_length(snapshot);
}

static size_t steps_until(const struct snapshot *snapshot, uint64_t monotonic_ns)
{
	size_t count = snapshot->nr_steps;

	while (count && snapshot->steps[count - 1].monotonic_ns > monotonic_ns)
		count--;
	return count;
}

static uint64_t wall_after_steps(const struct snapshot *snapshot, size_t steps,
				 uint64_t monotonic_ns)
{
	struct instant known = steps ? snapshot->steps[steps - 1]
				     : (struct instant){ snapshot->start_ns, snapshot->wall_ns };

	return known.wall_ns + monotonic_ns - known.monotonic_ns;
}

uint64_t snapshot_wall_ns(const struct snapshot *snapshot, uint64_t monotonic_ns)
{
	return wall_after_steps(snapshot, steps_until(snapshot, monotonic_ns), monotonic_ns);
}

void snapshot_set_clock(struct snapshot *snapshot, struct instant reading)
{
	size_t at = steps_until(snapshot, reading.monotonic_ns);

	if (snapshot->nr_steps == MAX_STEPS ||
	    !is_clock_step((int64_t)(reading.wall_ns -
				     wall_after_steps(snapshot, at, reading.monotonic_ns))))
		return;
	(void)array_push(snapshot->steps, snapshot->nr_steps, snapshot->steps_capacity);
	memmove(snapshot->steps + at + 1, snapshot->steps + at,
		(snapshot->nr_steps - 1 - at) * sizeof(reading));
	snapshot->steps[at] = reading;
}

int64_t snapshot_step_ns(const struct snapshot *snapshot, const struct instant *step)
{
	return (int64_t)(step->wall_ns -
			 wall_after_steps(snapshot, step - snapshot->steps, step->monotonic_ns));
}

/* Keeping the first in order gives the same paths however windows are merged. */
void snapshot_name_lost_file(struct snapshot *snapshot, const char *path)
{
	const char **paths = snapshot->lost_files;
	size_t at = 0;

	while (path && at < MAX_LOST_FILES && paths[at] && strcmp(paths[at], path) < 0)
		at++;
	if (!path || at == MAX_LOST_FILES || text_compare(paths[at], path) == 0)
		return;
	memmove(paths + at + 1, paths + at, (MAX_LOST_FILES - 1 - at) * sizeof(*paths));
	paths[at] = names_add(&snapshot->names, path);
}

void snapshot_add_losses(struct snapshot *into, const struct snapshot *from)
{
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		into->lost[loss] += from->lost[loss];
		into->lost_ns[loss] += from->lost_ns[loss];
	}
	for (size_t i = 0; i < MAX_LOST_FILES; i++)
		snapshot_name_lost_file(into, from->lost_files[i]);
}

struct cpu_time *snapshot_cpu(struct snapshot *snapshot, const char *host, int cpu)
{
	size_t at = 0;

	for (size_t end = snapshot->nr_cpus; at < end;) {
		struct cpu_time *middle = &snapshot->cpus[(at + end) / 2];
		int order = text_compare(host, middle->host) ?: COMPARE(cpu, middle->cpu);

		if (!order)
			return middle;
		if (order < 0)
			end = middle - snapshot->cpus;
		else
			at = middle - snapshot->cpus + 1;
	}
	(void)array_push(snapshot->cpus, snapshot->nr_cpus, snapshot->cpus_capacity);
	memmove(&snapshot->cpus[at + 1], &snapshot->cpus[at],
		(snapshot->nr_cpus - 1 - at) * sizeof(*snapshot->cpus));
	snapshot->cpus[at] =
		(struct cpu_time){ .cpu = cpu, .host = names_add(&snapshot->names, host) };
	return &snapshot->cpus[at];
}

uint64_t snapshot_part(const struct snapshot *snapshot, enum cpu_part part)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < snapshot->nr_cpus; i++)
		sum += snapshot->cpus[i].parts[part];
	return sum;
}

uint64_t snapshot_cpu_time(const struct snapshot *snapshot)
{
	uint64_t sum = 0;

	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		sum += snapshot_part(snapshot, part);
	return sum;
}

size_t snapshot_all_rows(const struct snapshot *snapshot)
{
	return snapshot->nr_rows + (snapshot->blame ? snapshot->blame->nr_rows : 0);
}

void snapshot_add_row(struct snapshot *snapshot, const struct row *row)
{
	struct row copy = *row;

	copy.order = snapshot->next_order++;
	row_pool_strings(&copy, &snapshot->names);
	*array_push(snapshot->rows, snapshot->nr_rows, snapshot->rows_capacity) = copy;
}

/* Work items are task time to a ledger. Here they have rows of their own. */
void snapshot_add_tasks_of_cpu(struct snapshot *snapshot, const struct cpu_time *time,
			       const char *name)
{
	struct row row = row_blank(CLASS_TASK);

	row.name = name;
	row.host = time->host;
	row.cpu = time->cpu;
	row.stolen_ns = MIN(time->stolen_ns, time->parts[PART_TASK]);
	row.runtime_ns = time->parts[PART_TASK] - row.stolen_ns;
	row.cpu_ns = row.runtime_ns;
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *work = &snapshot->rows[i];

		if (work->class == CLASS_WORKQUEUE && work->cpu == row.cpu &&
		    work->host == row.host)
			row.cpu_ns -= MIN(row.cpu_ns, work->cpu_ns);
	}
	snapshot_add_row(snapshot, &row);
}

void snapshot_prune_names(struct snapshot *snapshot)
{
	struct names used = { 0 };

	snapshot->host = names_add(&used, snapshot->host);
	snapshot->boot = names_add(&used, snapshot->boot);
	for (enum dimension key = 0; key < DIMENSIONS; key++)
		snapshot->filtered[key] = names_add(&used, snapshot->filtered[key]);
	for (size_t i = 0; i < MAX_LOST_FILES; i++)
		snapshot->lost_files[i] = names_add(&used, snapshot->lost_files[i]);
	for (size_t i = 0; i < snapshot->nr_cpus; i++)
		snapshot->cpus[i].host = names_add(&used, snapshot->cpus[i].host);
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		row_pool_strings(&snapshot->rows[i], &used);
	names_free(&snapshot->names);
	snapshot->names = used;
}

void snapshot_coalesce(struct snapshot *snapshot)
{
	snapshot->nr_rows = rows_coalesce(snapshot->rows, snapshot->nr_rows);
	if (snapshot->blame)
		blame_coalesce(snapshot->blame);
}

void snapshot_keep_rows(struct snapshot *snapshot, bool (*keep)(const struct row *, const void *),
			const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (keep(&snapshot->rows[i], context))
			snapshot->rows[kept++] = snapshot->rows[i];
		else
			row_release(&snapshot->rows[i]);
	}
	snapshot->nr_rows = kept;
}

static void append_cpus(struct snapshot *into, const struct snapshot *from)
{
	for (size_t i = 0; i < from->nr_cpus; i++) {
		const struct cpu_time *cpu = &from->cpus[i];
		struct cpu_time *sum = snapshot_cpu(into, cpu->host, cpu->cpu);

		for (enum cpu_part part = 0; part < CPU_PARTS; part++)
			sum->parts[part] += cpu->parts[part];
		sum->steal_ns += cpu->steal_ns;
		sum->stolen_ns += cpu->stolen_ns;
		sum->filtered_work_ns += cpu->filtered_work_ns;
		sum->length_ns += cpu->length_ns;
	}
}

static void append_clock(struct snapshot *into, const struct snapshot *from)
{
	struct instant later = { MAX(into->start_ns, from->start_ns),
				 from->start_ns < into->start_ns ? into->wall_ns : from->wall_ns };

	if (from->start_ns < into->start_ns) {
		into->wall_ns = from->wall_ns;
		into->start_ns = from->start_ns;
	}
	snapshot_set_clock(into, later);
	for (size_t i = 0; i < from->nr_steps; i++)
		snapshot_set_clock(into, from->steps[i]);
}

/* After the CPUs. */
static void append_time(struct snapshot *into, const struct snapshot *from)
{
	uint64_t length = snapshot_length(into) + snapshot_length(from), longest_host = 0;

	for (size_t i = 0; i < into->nr_cpus; i++)
		longest_host = MAX(longest_host, into->cpus[i].length_ns);
	append_clock(into, from);
	into->end_ns = MAX(into->end_ns, from->end_ns);
	into->gaps_ns = (int64_t)(into->end_ns - into->start_ns - (longest_host ?: length));
}

void snapshot_append(struct snapshot *into, const struct snapshot *from)
{
	if (!into->host) {
		into->host = names_add(&into->names, from->host);
		into->boot = names_add(&into->names, from->boot);
		into->start_ns = into->end_ns = from->start_ns;
		into->wall_ns = from->wall_ns;
	}
	measured_add(&into->measured, &from->measured);
	into->by |= from->by;
	for (enum dimension key = 0; key < DIMENSIONS; key++)
		into->filtered[key] =
			into->filtered[key] ?: names_add(&into->names, from->filtered[key]);
	snapshot_add_losses(into, from);
	append_cpus(into, from);
	append_time(into, from);
	for (size_t i = 0; i < from->nr_rows; i++) {
		struct row row = row_copy(&from->rows[i]);

		snapshot_add_row(into, &row);
	}
	if (from->blame) {
		into->blame = into->blame ?: blame_like(from->blame);
		blame_append(into->blame, from->blame);
	}
	if (from->profile) {
		into->profile = into->profile ?: profile_like(from->profile);
		profile_merge(into->profile, from->profile);
	}
}

struct snapshot *snapshot_copy(const struct snapshot *snapshot)
{
	struct snapshot *copy = snapshot_new();

	snapshot_append(copy, snapshot);
	return copy;
}

void snapshot_merge(struct snapshot *into, const struct snapshot *from)
{
	/* A wait that outlasted the earlier window is counted in the later one, or still lasts. */
	for (size_t i = 0; i < into->nr_rows; i++)
		into->rows[i].waiting_ns = 0;
	if (into->blame)
		blame_forget_open_waits(into->blame);
	snapshot_append(into, from);
	snapshot_coalesce(into);
}
