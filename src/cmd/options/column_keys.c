/* The dimensions that rows must keep for the chosen columns to have values. */
#include "cmd/options/options.h"

static unsigned int keys_of(const struct columns *columns)
{
	unsigned int keys = 0;

	for (size_t i = 0; i < columns->count; i++)
		keys |= columns->at[i]->dimension;
	return keys;
}

/* A key may split the rows of --by, but not give names to rows that have none. */
static unsigned int keys_that_fit(unsigned int by)
{
	return BY(HOST) | (by & (BY(NAME) | BY_TASK_KEYS) ? BY(CGROUP) : 0) |
	       (by & (BY(NAME) | BY_QUEUE_KEYS) ? BY_QUEUE_KEYS : 0) |
	       (by & (BY(NAME) | BY_QUEUE_KEYS | BY_TASK_KEYS) ? BY(CPU) : 0);
}

/* `all` leaves out the CPU, which would multiply the rows, and a file need not have the rest. */
void options_add_column_keys(struct options *options)
{
	struct query *query = &options->query;
	struct view *view = &options->view;
	bool all = view->fields.count == columns_all(view->report).count;
	unsigned int keys = keys_of(&view->fields) & ~(all ? BY(CPU) : 0);

	if (!view->format->per_cpu)
		keys |= keys_of(&view->sort);
	view->column_keys = keys & keys_that_fit(view->by ?: BY(NAME));
	query->optional_keys = all && !(query->keys & BY(CGROUP)) && !(query->keys & BY(QUEUER));
	query->keys |= view->column_keys & (BY(CGROUP) | BY_QUEUE_KEYS);
	if (!all && view->column_keys)
		query->by = (view->by ?: BY(NAME) | BY(THREAD)) | view->column_keys;
}
