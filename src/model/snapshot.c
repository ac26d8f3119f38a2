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
	blame_free(snapshot->blame);
	names_free(&snapshot->names);
	free(snapshot);
}

uint64_t snapshot_length(const struct snapshot *snapshot)
{
	return snapshot->end_ns - snapshot->start_ns;
}

uint64_t snapshot_wall_ns(const struct snapshot *snapshot, uint64_t monotonic_ns)
{
	return snapshot->wall_ns + monotonic_ns - snapshot->start_ns;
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

void snapshot_add_row(struct snapshot *snapshot, const struct row *row)
{
	struct row copy = *row;

	copy.order = snapshot->next_order++;
	row_pool_strings(&copy, &snapshot->names);
	*array_push(snapshot->rows, snapshot->nr_rows, snapshot->rows_capacity) = copy;
}

void snapshot_prune_names(struct snapshot *snapshot)
{
	struct names used = { 0 };

	snapshot->host = names_add(&used, snapshot->host);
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
		struct row row = row_copy(&from->rows[i]);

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
	if (from->blame) {
		into->blame = into->blame ?: blame_like(from->blame);
		blame_merge(into->blame, from->blame);
	}
	if (from->profile) {
		into->profile = into->profile ?: profile_like(from->profile);
		profile_merge(into->profile, from->profile, NULL, NULL);
	}
}
