#include "data/tasks/tasks.h"
#include "model/group.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

const char *const tasks_json_keys[] = { "tasks", NULL };

static void put_task(struct json_object *object, const struct row *row,
		     const struct measured *measured)
{
	bool runtime = measured->runtime & CLASS_BIT(CLASS_TASK);

	json_put_task(object, &row->task, row->name, "start_ns");
	json_put_flag(object, "exited", row->exited);
	if (runtime) {
		json_put_number(object, "runtime_ns", row->runtime_ns);
		json_put_number(object, "cpu_ns", row->cpu_ns);
	}
	if (measured->stolen)
		json_put_number(object, "stolen_ns", row->stolen_ns);
	if (runtime && row_has_slices(row))
		json_put_number(object, "slices", row->slices);
	if (row->waiting_ns)
		json_put_number(object, "waiting_ns", row->waiting_ns);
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
		struct row row = json_get_row(reader->scan, CLASS_TASK);

		if (row.class != CLASS_TASK)
			scan_fail(reader->scan, "a task's row has another class");
		rows_add(task_rows(reader->snapshot), &row);
	}
}

void tasks_finish_json(struct json_reader *reader)
{
	struct snapshot *snapshot = reader->snapshot;

	for_each_row(row, snapshot_tasks(snapshot)) {
		row->whole_life = row->exited && row->task.id.start_ns >= snapshot->start_ns;
		group_restore_task(row, snapshot->by);
	}
	json_count_overflow(snapshot, snapshot_tasks(snapshot));
}
