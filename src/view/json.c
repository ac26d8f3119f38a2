/* JSON Lines, with a record of what was cut. */
#include "util/mem.h"
#include "view/view.h"
#include "json/encode.h"
#include "json/put.h"

static void put_sum(struct json_object *extra, const char *key, const struct row_sum *sum,
		    enum report report)
{
	struct json_object *object = mem_check(json_object_new_object());

	json_put_number(object, "rows", sum->rows);
	json_put_number(object, "count", sum->count);
	json_put_number(object, "total_ns", sum->total_ns);
	if (!report_is_of_waits(report))
		json_put_number(object, "self_ns", sum->time_ns);
	json_object_object_add(extra, key, object);
}

static void print(const struct view *view, const struct page *page)
{
	struct json_object *extra = mem_check(json_object_new_object());

	if (page->cut.rows)
		put_sum(extra, "cut", &page->cut, view->report);
	if (view->summary)
		put_sum(extra, "summary", &page->all, view->report);
	json_write_window(view->out, page->snapshot, view->entries ?: SIZE_MAX, extra);
	json_object_put(extra);
}

const struct format format_json = {
	.name = "json",
	.ending = ".json",
	.per_cpu = true,
	.print = print,
};
