#include "data/work/work.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

const char *const work_json_keys[] = { "work", NULL };

#define HAS_CPU_NS ROW_OWN

static const struct json_field fields[] = {
	FIELD("cpu_ns", row, cpu_ns, HAS_CPU_NS),
	CUSTOM_FIELD("runtime", row, runtime, json_get_runtime),
	CUSTOM_FIELD("latency", row, latency, json_get_latency),
	{ .included = json_row_keys },
};

static void put_work(struct json_object *object, const struct row *row,
		     const struct measured *measured)
{
	static const struct stats none_finished;

	json_put_row_keys(object, row, ROW_WORK);
	if (!(measured->runtime & (row->class ? CLASS_BIT(row->class) : ~0U)))
		return;
	json_put_fields(object, row, fields, row_has_self(row) ? HAS_CPU_NS : 0);
	json_put(object, "runtime", json_encode_stats(row->runtime ?: &none_finished, row));
}

void work_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	if (work_section.is_measured(snapshot))
		json_write_rows(out, "work", snapshot_work(snapshot), max_rows, put_work,
				&snapshot->measured);
}

void work_read_json(struct json_reader *reader, const struct word *key)
{
	scan_elements(reader->scan) {
		struct row row = row_blank(CLASS_NONE);

		json_get_fields(reader->scan, &row, fields);
		if (row.class >= CLASS_TASK)
			scan_fail(reader->scan, "a row of work has another class");
		rows_add(work_rows(reader->snapshot), &row);
	}
}

void work_finish_json(struct json_reader *reader)
{
	json_finish_rows(snapshot_work(reader->snapshot), reader->snapshot);
}
