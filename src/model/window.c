/* The part of a snapshot that is in no section: its time, its clocks and its losses. */
#include "model/snapshot.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

#include <string.h>

/* Enough for years of a clock that is set every hour. */
#define MAX_STEPS 32768

uint64_t snapshot_length(const struct snapshot *snapshot)
{
	return snapshot->end_ns - snapshot->start_ns - snapshot->gaps_ns;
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
	*array_insert(snapshot->steps, snapshot->nr_steps, at) = reading;
}

int64_t snapshot_step_ns(const struct snapshot *snapshot, const struct instant *step)
{
	return (int64_t)(step->wall_ns -
			 wall_after_steps(snapshot, step - snapshot->steps, step->monotonic_ns));
}

/* Keeps the paths that sort first, so the result does not depend on the order of merging. */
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

static void append_clock(struct snapshot *into, const struct snapshot *from)
{
	struct instant later = { MAX(into->start_ns, from->start_ns),
				 from->start_ns < into->start_ns ? into->wall_ns : from->wall_ns };

	if (from->start_ns < into->start_ns) {
		into->wall_ns = from->wall_ns;
		into->start_ns = from->start_ns;
	}
	snapshot_set_clock(into, later);
	array_for_each(step, from->steps, from->nr_steps)
		snapshot_set_clock(into, *step);
}

void snapshot_append_window(struct snapshot *into, const struct snapshot *from)
{
	uint64_t length = snapshot_length(into) + snapshot_length(from);

	if (!into->host) {
		into->host = names_add(&into->names, from->host);
		into->boot = names_add(&into->names, from->boot);
		into->start_ns = into->end_ns = from->start_ns;
		into->wall_ns = from->wall_ns;
	}
	measured_add(&into->measured, &from->measured);
	into->by |= from->by;
	into->unrecorded_ns += from->unrecorded_ns;
	into->left_out_ns += from->left_out_ns;
	into->several_hosts |= from->several_hosts;
	for (enum dimension key = 0; key < DIMENSIONS; key++)
		into->filtered[key] =
			into->filtered[key] ?: names_add(&into->names, from->filtered[key]);
	snapshot_add_losses(into, from);
	append_clock(into, from);
	into->end_ns = MAX(into->end_ns, from->end_ns);
	into->gaps_ns = (int64_t)(into->end_ns - into->start_ns - length);
}
