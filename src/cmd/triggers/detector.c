#include "cmd/triggers/detector.h"

#include "data/tasks/tasks.h"
#include "data/work/work.h"
#include "util/hash.h"

/* A run has no trace event until it ends, so it is followed through the windows with no sleep. */
struct open_run {
	UT_hash_handle hh;
	struct task_id id;
	uint64_t start_ns;
	uint64_t runtime_ns;
};

static void test_maximum(const struct detector *detector, const struct row *row,
			 const struct stats *stats)
{
	if (stats && stats->max_ns > detector->condition->threshold_ns)
		incident_report(&detector->sink,
				(struct incident){ detector->condition, *row, stats->max_start_ns,
						   stats->max_start_ns + stats->max_ns,
						   .length_ns = stats->max_ns });
}

static void test_rows(const struct detector *detector, const struct rows *rows, uint64_t end_ns)
{
	const struct condition *condition = detector->condition;

	for_each_row(row, rows) {
		if (!condition_applies_to(condition, row))
			continue;
		test_maximum(detector, row,
			     condition->quantity == QUANTITY_RUNTIME ? row->runtime : row->latency);
		if (row->waiting_ns > condition->threshold_ns)
			incident_report(&detector->sink,
					(struct incident){ condition, *row,
							   end_ns - row->waiting_ns, end_ns,
							   row->waiting_ns, .is_open = true });
	}
}

static void test_open_runs(struct detector *detector, const struct snapshot *window)
{
	const struct condition *condition = detector->condition;
	struct open_run *earlier = detector->runs;

	detector->runs = NULL;
	for_each_row(row, snapshot_tasks(window)) {
		const struct task_id *id = &row->task.id;
		const struct open_run *before;
		struct open_run *run;

		if (row->wall.asleep_ns || row->exited || !task_has_id(&row->task) ||
		    !condition_applies_to(condition, row))
			continue;
		before = hash_find(earlier, id, sizeof(*id));
		run = hash_get(detector->runs, id, id, sizeof(*id));
		run->start_ns = before ? before->start_ns : MAX(window->start_ns, id->start_ns);
		run->runtime_ns = (before ? before->runtime_ns : 0) + row->runtime_ns;
		if (run->runtime_ns > condition->threshold_ns)
			incident_report(&detector->sink,
					(struct incident){ condition, *row, run->start_ns,
							   window->end_ns, run->runtime_ns,
							   .is_open = true });
	}
	hash_free(earlier, free);
}

int detector_start(struct detector *detector)
{
	if (detector->condition->quantity != QUANTITY_PRESSURE)
		return 0;
	return pressures_start(&detector->pressures, detector->condition, detector->filter,
			       &detector->sink);
}

void detector_add_events(struct detector *detector, const struct events *events)
{
	const struct condition *condition = detector->condition;

	if (condition->quantity != QUANTITY_RUN)
		return;
	array_for_each(event, events->at, events->count) {
		if (event_is_run(event) && event->self_ns > condition->threshold_ns &&
		    condition_applies_to(condition, &event->row))
			incident_report(&detector->sink,
					(struct incident){ condition, event->row, event->start_ns,
							   event->end_ns,
							   .length_ns = event->self_ns });
	}
}

void detector_add_window(struct detector *detector, const struct snapshot *window)
{
	switch (detector->condition->quantity) {
	case QUANTITY_WAIT:
		test_rows(detector, snapshot_tasks(window), window->end_ns);
		break;
	case QUANTITY_RUNTIME:
	case QUANTITY_LATENCY:
		test_rows(detector, snapshot_work(window), window->end_ns);
		break;
	case QUANTITY_RUN:
		test_open_runs(detector, window);
		break;
	case QUANTITY_SLEEP:
		stalls_find(&detector->stalls, detector->condition, detector->filter, window,
			    &detector->sink);
		break;
	case QUANTITY_PRESSURE:
		pressures_test(&detector->pressures, window);
		break;
	}
}

void detector_release(struct detector *detector)
{
	hash_free(detector->runs, free);
	stalls_release(&detector->stalls);
	pressures_release(&detector->pressures);
}
