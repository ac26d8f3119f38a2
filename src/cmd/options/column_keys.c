#include "cmd/options/column_keys.h"

#include "model/group.h"
#include "util/mem.h"

static unsigned int keys_of(const struct columns *columns, enum report report)
{
	static const struct {
		const char *column;
		unsigned int key;
	} keys[] = { { "cpu", BY_CPU },	    { "queue", BY_QUEUE },   { "queuer", BY_QUEUER },
		     { "from", BY_QUEUER }, { "cgroup", BY_CGROUP }, { "host", BY_HOST } };
	unsigned int found = 0;

	for (size_t i = 0; i < columns->count; i++) {
		for (size_t k = 0; k < ARRAY_SIZE(keys); k++)
			found |= columns->at[i] == column_find(keys[k].column, report) ? keys[k].key
										       : 0;
	}
	return found;
}

/* A key may split the rows of --by, but not give names to rows that have none. */
static unsigned int keys_that_fit(unsigned int by)
{
	return BY_HOST | (by & (BY_NAME | BY_TASK_KEYS) ? BY_CGROUP : 0) |
	       (by & (BY_NAME | BY_QUEUE_KEYS) ? BY_QUEUE_KEYS : 0) |
	       (by & (BY_NAME | BY_QUEUE_KEYS | BY_TASK_KEYS) ? BY_CPU : 0);
}

/* `all` leaves out the CPU, which would multiply the rows, and a file need not have the rest. */
void column_keys_add(struct options *options)
{
	struct request *request = &options->request;
	struct view *view = &options->view;
	bool all = view->fields.count == columns_all(view->report).count;
	unsigned int keys = keys_of(&view->fields, view->report) & ~(all ? BY_CPU : 0);

	if (!view->format->per_cpu)
		keys |= keys_of(&view->sort, view->report);
	view->column_keys = keys & keys_that_fit(view->by ?: BY_NAME);
	request->keys_are_optional = all && !request->cgroups && !request->queuers;
	request->cgroups |= (view->column_keys & BY_CGROUP) != 0;
	request->queues |= (view->column_keys & BY_QUEUE) != 0;
	request->queuers |= (view->column_keys & BY_QUEUER) != 0;
	if (!all && view->column_keys)
		request->by = (view->by ?: BY_NAME | BY_THREAD) | view->column_keys;
}
