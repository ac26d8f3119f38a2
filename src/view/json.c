/* JSON Lines, with a record of how the rows were filtered, grouped and cut. */
#include "model/group.h"
#include "util/mem.h"
#include "view/view.h"
#include "json/encode.h"
#include "json/put.h"

static void put_ids(struct json_object *object, const char *key, const struct ids *ids)
{
	autofree char *text = ids_text(ids);

	json_put_text(object, key, ids->count ? text : NULL);
}

static void put_filter(struct json_object *extra, const struct filter *filter)
{
	struct json_object *object = mem_check(json_object_new_object());

	put_ids(object, "cpu", &filter->cpus);
	json_put_text(object, "name", filter->name);
	put_ids(object, "pid", &filter->pids);
	put_ids(object, "tid", &filter->tids);
	json_put_text(object, "cgroup", filter->cgroup);
	if (json_object_object_length(object))
		json_object_object_add(extra, "filter", object);
	else
		json_object_put(object);
}

static void put_grouping(struct json_object *extra, unsigned int by)
{
	struct json_object *keys = mem_check(json_object_new_array());

	for (unsigned int i = 0; group_key_names[i]; i++) {
		if (by & (1U << i))
			json_object_array_add(keys, json_object_new_string(group_key_names[i]));
	}
	json_object_object_add(extra, "by", keys);
}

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

	put_filter(extra, view->filter);
	if (view->by)
		put_grouping(extra, view->by);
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
