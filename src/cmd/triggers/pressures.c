#include "cmd/triggers/pressures.h"

#include "data/tasks/tasks.h"
#include "system/cgroups.h"
#include "system/pressure.h"
#include "util/hash.h"
#include "util/log.h"

#include <errno.h>

/* A shorter share is noise. It is just under the default interval, whose readings jitter. */
#define MIN_PERIOD_NS (900 * NS_PER_MS)

/* Finding a cgroup by its short name walks the whole tree. */
#define LIST_EVERY_NS (10 * NS_PER_S)

/* One resource of the machine or of a cgroup. */
struct gauge {
	UT_hash_handle hh;
	const char *resource;
	char *cgroup; /* NULL for the machine */
	char *path;
	uint64_t read_ns; /* 0 before the first reading */
	uint64_t stalled_ns;
	uint64_t high_since_ns; /* 0 while it is not over the threshold */
	char key[];
};

static void gauge_free(struct gauge *gauge)
{
	free(gauge->cgroup);
	free(gauge->path);
	free(gauge);
}

static void add_gauges(const char *cgroup, uint64_t id, void *context)
{
	struct pressures *pressures = context;
	const char *wanted = pressures->condition->name;

	for (const char *const *resource = pressure_resources; *resource; resource++) {
		autofree char *key = mem_format("%s %s", *resource, cgroup ?: "");
		struct gauge *gauge;

		if ((wanted && strcmp(wanted, *resource) != 0) ||
		    hash_find_str(pressures->gauges, key))
			continue;
		gauge = hash_get_str(pressures->gauges, key, key);
		gauge->resource = *resource;
		gauge->cgroup = cgroup ? mem_strdup(cgroup) : NULL;
		gauge->path = pressure_path(cgroup, *resource);
	}
}

/* Cgroups come and go, as when a unit restarts. The window may be NULL. */
static void find_gauges(struct pressures *pressures, const struct snapshot *window)
{
	const struct filter *filter = pressures->filter;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (filter_picks_containers(filter)) {
		if (!window)
			return;
		for_each_row(row, snapshot_tasks(window)) {
			if (row->task.cgroup.path)
				add_gauges(row->task.cgroup.path, 0, pressures);
		}
	} else if (!filter->cgroup) {
		add_gauges(NULL, 0, pressures);
	} else if (!pressures->gauges || now - pressures->listed_ns >= LIST_EVERY_NS) {
		pressures->listed_ns = now;
		cgroups_find(filter, add_gauges, pressures);
	}
}

static void report(const struct pressures *pressures, const struct gauge *gauge, double percent)
{
	struct row row = row_blank(CLASS_NONE);

	row.name = gauge->resource;
	row.task.cgroup.path = gauge->cgroup;
	incident_report(pressures->sink,
			(struct incident){ pressures->condition, row, gauge->high_since_ns,
					   gauge->read_ns, gauge->read_ns - gauge->high_since_ns,
					   percent, .is_open = true });
}

/* Returns false if the file is gone. A total that fell is that of a new cgroup at the same path. */
static bool read_gauge(const struct pressures *pressures, struct gauge *gauge)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), before_ns = gauge->read_ns, stalled_ns;
	double percent = 0;

	if (before_ns && now - before_ns < MIN_PERIOD_NS)
		return true;
	if (!pressure_read(gauge->path, &stalled_ns))
		return false;
	if (before_ns && stalled_ns >= gauge->stalled_ns)
		percent = MIN(percent_of(stalled_ns - gauge->stalled_ns, now - before_ns), 100.0);
	gauge->read_ns = now;
	gauge->stalled_ns = stalled_ns;
	if (percent <= pressures->condition->threshold_percent) {
		gauge->high_since_ns = 0;
		return true;
	}
	gauge->high_since_ns = gauge->high_since_ns ?: before_ns;
	report(pressures, gauge, percent);
	return true;
}

void pressures_test(struct pressures *pressures, const struct snapshot *window)
{
	find_gauges(pressures, window);
	hash_for_each(gauge, pressures->gauges) {
		if (!read_gauge(pressures, gauge))
			hash_delete(pressures->gauges, gauge, gauge_free);
	}
}

/* A container may start later, so for that only the machine is checked. */
int pressures_start(struct pressures *pressures, const struct condition *condition,
		    const struct filter *filter, const struct incident_sink *sink)
{
	autofree char *machine = pressure_path(NULL, *pressure_resources);

	*pressures = (struct pressures){ .condition = condition, .filter = filter, .sink = sink };
	pressures_test(pressures, NULL);
	if (filter_picks_containers(filter) ? pressure_read(machine, &(uint64_t){ 0 })
					    : pressures->gauges != NULL)
		return 0;
	log_error("--save-on '%s' needs PSI, which is off here; boot with psi=1%s", condition->text,
		  filter->cgroup ? ", and leave the cgroup's cgroup.pressure at 1" : "");
	return -ENOENT;
}

void pressures_release(struct pressures *pressures)
{
	hash_free(pressures->gauges, gauge_free);
}
