#include "data/work/work.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

const char *const work_json_keys[] = { "work", NULL };

static void put_work(struct json_object *object, const struct row *row,
		     const struct measured *measured)
{
	static const struct stats none_finished;

	json_put_work_keys(object, row);
	if (!(measured->runtime & (row->class ? CLASS_BIT(row->class) : ~0U)))
		return;
	if (row_has_self(row))
		json_put_number(object, "cpu_ns", row->cpu_ns);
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
		struct row row = json_get_row(reader->scan, CLASS_NONE);

		if (row.class >= CLASS_TASK)
			scan_fail(reader->scan, "a row of work has another class");
		rows_add(work_rows(reader->snapshot), &row);
	}
}

void work_finish_json(struct json_reader *reader)
{
	json_count_overflow(reader->snapshot, snapshot_work(reader->snapshot));
}
