#include "model/snapshot.h"

#include "util/mem.h"

#include <string.h>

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
	profile_free(snapshot->profile);
	names_free(&snapshot->names);
	free(snapshot);
}

uint64_t snapshot_length(const struct snapshot *snapshot)
{
	return snapshot->end_ns - snapshot->start_ns;
}

struct cpu_time *snapshot_cpu(struct snapshot *snapshot, int cpu)
{
	size_t at = snapshot->nr_cpus;

	while (at && snapshot->cpus[at - 1].cpu >= cpu)
		at--;
	if (at < snapshot->nr_cpus && snapshot->cpus[at].cpu == cpu)
		return &snapshot->cpus[at];
	(void)array_push(snapshot->cpus, snapshot->nr_cpus, snapshot->cpus_capacity);
	memmove(&snapshot->cpus[at + 1], &snapshot->cpus[at],
		(snapshot->nr_cpus - 1 - at) * sizeof(*snapshot->cpus));
	snapshot->cpus[at] = (struct cpu_time){ .cpu = cpu };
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

static void pool_strings(struct names *names, struct row *row)
{
	row->name = names_add(names, row->name);
	row->host = names_add(names, row->host);
	row->queue = names_add(names, row->queue);
	row->queuer = names_add(names, row->queuer);
	row->cgroup = names_add(names, row->cgroup);
	row->process = names_add(names, row->process);
}

void snapshot_add_row(struct snapshot *snapshot, const struct row *row)
{
	struct row copy = *row;

	copy.order = snapshot->next_order++;
	pool_strings(&snapshot->names, &copy);
	*array_push(snapshot->rows, snapshot->nr_rows, snapshot->rows_capacity) = copy;
}

void snapshot_prune_names(struct snapshot *snapshot)
{
	struct names used = { 0 };

	snapshot->host = names_add(&used, snapshot->host);
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		pool_strings(&used, &snapshot->rows[i]);
	names_free(&snapshot->names);
	snapshot->names = used;
}

static int compare_keys_then_order(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return row_compare_keys(a, b) ?: COMPARE(a->order, b->order);
}

void snapshot_coalesce(struct snapshot *snapshot)
{
	struct row *rows = snapshot->rows;
	size_t last = 0;

	if (!snapshot->nr_rows)
		return;
	qsort(rows, snapshot->nr_rows, sizeof(*rows), compare_keys_then_order);
	for (size_t i = 1; i < snapshot->nr_rows; i++) {
		if (row_compare_keys(&rows[last], &rows[i])) {
			rows[++last] = rows[i];
		} else {
			row_add(&rows[last], &rows[i]);
			row_release(&rows[i]);
		}
	}
	snapshot->nr_rows = last + 1;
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

static void merge_cpus(struct snapshot *into, const struct snapshot *from)
{
	for (size_t i = 0; i < from->nr_cpus; i++) {
		struct cpu_time *sum = snapshot_cpu(into, from->cpus[i].cpu);

		for (enum cpu_part part = 0; part < CPU_PARTS; part++)
			sum->parts[part] += from->cpus[i].parts[part];
		sum->steal_ns += from->cpus[i].steal_ns;
	}
}

static void merge_rows(struct snapshot *into, const struct snapshot *from)
{
	/* A wait that outlasted the earlier window is counted in the later one, or still lasts. */
	for (size_t i = 0; i < into->nr_rows; i++)
		into->rows[i].waiting_ns = 0;
	for (size_t i = 0; i < from->nr_rows; i++) {
		struct row row = from->rows[i];

		row.runtime = NULL;
		row.latency = NULL;
		stats_merge(&row.runtime, from->rows[i].runtime);
		stats_merge(&row.latency, from->rows[i].latency);
		snapshot_add_row(into, &row);
	}
	snapshot_coalesce(into);
}

void snapshot_merge(struct snapshot *into, const struct snapshot *from)
{
	if (!into->host) {
		into->host = names_add(&into->names, from->host);
		into->start_ns = from->start_ns;
		into->wall_ns = from->wall_ns;
		into->measured = from->measured;
	}
	into->end_ns = from->end_ns;
	for (enum loss loss = 0; loss < LOSSES; loss++)
		into->lost[loss] += from->lost[loss];
	merge_cpus(into, from);
	merge_rows(into, from);
	if (from->profile) {
		into->profile = into->profile ?: profile_like(from->profile);
		profile_merge(into->profile, from->profile, NULL, NULL);
	}
}
