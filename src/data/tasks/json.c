#include "data/tasks/tasks.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

const char *const tasks_json_keys[] = { "tasks", NULL };

enum {
	HAS_RUNTIME = ROW_OWN,
	HAS_STOLEN = ROW_OWN << 1,
	HAS_SLICES = ROW_OWN << 2,
	HAS_WALL = ROW_OWN << 3,
};

static const struct json_field fields[] = {
	FIELD("runtime_ns", row, runtime_ns, HAS_RUNTIME),
	FIELD("cpu_ns", row, cpu_ns, HAS_RUNTIME),
	FIELD("stolen_ns", row, stolen_ns, HAS_STOLEN),
	FIELD("slices", row, slices, HAS_RUNTIME | HAS_SLICES),
	FIELD("waiting_ns", row, waiting_ns, IF_SET),
	FIELD("lifetime_ns", row, wall.lifetime_ns, HAS_WALL),
	FIELD("interrupted_ns", row, wall.interrupted_ns, HAS_WALL),
	FIELD("wait_ns", row, wall.wait_ns, HAS_WALL),
	FIELD("asleep_ns", row, wall.asleep_ns, HAS_WALL),
	CUSTOM_FIELD("latency", row, latency, json_get_latency),
	{ .included = json_row_keys },
};

static void put_task(struct json_object *object, const struct row *row,
		     const struct measured *measured)
{
	json_put_row_keys(object, row, ROW_TASK | ROW_EXITED);
	json_put_fields(object, row, fields,
			(measured->runtime & CLASS_BIT(CLASS_TASK) ? HAS_RUNTIME : 0) |
				(measured->stolen ? HAS_STOLEN : 0) |
				(measured->sleeps ? HAS_WALL : 0) |
				(row_has_slices(row) ? HAS_SLICES : 0));
}

void tasks_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	if (tasks_section.is_measured(snapshot))
		json_write_rows(out, "tasks", snapshot_tasks(snapshot), max_rows, put_task,
				&snapshot->measured);
}

void tasks_read_json(struct json_reader *reader, const struct word *key)
{
	scan_elements(reader->scan) {
		struct row row = row_blank(CLASS_TASK);

		json_get_fields(reader->scan, &row, fields);
		if (row.class != CLASS_TASK)
			scan_fail(reader->scan, "a task's row has another class");
		rows_add(task_rows(reader->snapshot), &row);
	}
}

void tasks_finish_json(struct json_reader *reader)
{
	struct snapshot *snapshot = reader->snapshot;

	for_each_row(row, snapshot_tasks(snapshot))
		row->whole_life = row->exited && row->task.id.start_ns >= snapshot->start_ns;
	json_finish_rows(snapshot_tasks(snapshot), snapshot);
}
