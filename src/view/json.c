/* A report as JSON Lines, with the sum of any rows that -E left out. */
#include "view/view.h"
#include "json/put.h"
#include "json/window.h"

static void put_sum(struct json_object *extra, const char *key, const struct row_sum *sum,
		    enum report report)
{
	struct json_object *object = json_new_object();

	json_put_number(object, "rows", sum->rows);
	json_put_number(object, "count", sum->count);
	json_put_number(object, "total_ns", sum->total_ns);
	if (!report_is_of_waits(report))
		json_put_number(object, "self_ns", sum->time_ns);
	json_object_object_add(extra, key, object);
}

/* -E counts the rows of work and of tasks together. */
static void write_shown(const struct view *view, const struct page *page, struct json_object *extra)
{
	struct work work = { .rows.at = snapshot_work(page->snapshot)->at };
	struct tasks tasks = { .rows.at = snapshot_tasks(page->snapshot)->at };
	struct snapshot shown = *page->snapshot;

	array_for_each(row, page->rows, page->shown)
		(row->class == CLASS_TASK ? &tasks.rows : &work.rows)->count++;
	shown.work = &work;
	shown.tasks = &tasks;
	json_write_window(view->out, &shown, view->entries ?: SIZE_MAX, extra);
}

static void print(const struct view *view, const struct page *page)
{
	struct json_object *extra = json_new_object();

	if (page->cut.rows)
		put_sum(extra, "cut", &page->cut, view->report);
	if (view->summary)
		put_sum(extra, "summary", &page->all, view->report);
	write_shown(view, page, extra);
	json_object_put(extra);
}

const struct format format_json = {
	.name = "json",
	.extension = ".json",
	.fixed_fields = true,
	.has_histograms = true,
	.every_key = true,
	.every_stack = true,
	.per_cpu = true,
	.print = print,
};
