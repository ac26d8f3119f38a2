#include "data/sleeps/sleeps.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

const char *const sleeps_json_keys[] = { "sleeps", NULL };

/* Every sleeping thread has an open row in every window, so those do without a histogram. */
static struct json_object *encode_row(const struct row *row)
{
	struct json_object *object = json_new_object();
	struct stats single = *row->latency;

	single.nr_bins = 0;
	json_put_row_keys(object, row, ROW_TASK | ROW_EXITED | ROW_PLACE);
	json_put_sleep_keys(object, row);
	json_put_stats(object, row->sleep.open && single.count == 1 ? &single : row->latency, NULL);
	return object;
}

/* The limit counts tasks, each of which has all of its rows. */
void sleeps_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	const struct rows *rows = snapshot_sleeps(snapshot);
	size_t count = 0;

	if (!snapshot->measured.sleeps)
		return;
	for (size_t tasks = 0; tasks < max_rows && count < rows->count; tasks++)
		count += sleeps_count_of(rows->at + count, rows->at + count, rows->count - count);
	fputs(",\"sleeps\":[", out);
	for (size_t i = 0; i < count; i++)
		json_write_element(out, i, encode_row(&rows->at[i]));
	fputc(']', out);
}

static struct row get_row(struct scan *scan)
{
	struct row row = row_blank(CLASS_TASK);
	struct stats *stats = row.latency = mem_alloc(1, sizeof(*stats));

	scan_members(scan, key) {
		if (!json_get_field(scan, key, stats, json_stats_fields) &&
		    !json_get_field(scan, key, &row, json_row_keys))
			scan_skip(scan);
	}
	if (row.class != CLASS_TASK || !row.sleep.kind || !stats->count)
		scan_fail(scan, "a row of sleeps lacks its kind or its count, or is not a task's");
	if (stats->count == 1)
		stats_set_bins(stats, &(struct bin){ bucket_of(stats->total_ns), 1 }, 1);
	return row;
}

void sleeps_read_json(struct json_reader *reader, const struct word *key)
{
	if (!(reader->wanted & SECTION(SLEEPS))) {
		scan_skip(reader->scan);
		return;
	}
	scan_elements(reader->scan) {
		struct row row = get_row(reader->scan);

		rows_add(sleep_rows(reader->snapshot), &row);
	}
}

void sleeps_finish_json(struct json_reader *reader)
{
	json_finish_rows(snapshot_sleeps(reader->snapshot), reader->snapshot);
}
