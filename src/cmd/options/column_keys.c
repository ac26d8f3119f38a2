/* The dimensions that rows must keep for the chosen columns to have values. */
#include "cmd/options/options.h"

static unsigned int keys_of(const struct columns *columns)
{
	unsigned int keys = 0;

	for (size_t i = 0; i < columns->count; i++)
		keys |= columns->at[i]->dimension;
	return keys;
}

/* The dimensions that only split the rows of --by. Any other would change what names a row. */
static unsigned int keys_that_split(unsigned int by)
{
	return BY(HOST) | (by & (BY(NAME) | BY_TASK_KEYS) ? BY_CGROUP_KEYS | BY(USER) : 0) |
	       (by & (BY(NAME) | BY_QUEUE_KEYS) ? BY_QUEUE_KEYS : 0) |
	       (by & (BY(NAME) | BY_QUEUE_KEYS | BY_TASK_KEYS) ? BY(CPU) : 0);
}

/*
 * `--fields all` omits the CPU, which would multiply the rows, and accepts a file that lacks the
 * other dimensions.
 */
void options_add_column_keys(struct options *options)
{
	struct query *query = &options->query;
	struct view *view = &options->view;
	bool all = view->fields.count == columns_all(view->report).count;
	unsigned int keys = keys_of(&view->fields) & ~(all ? BY(CPU) : 0);

	if (!view->format->per_cpu)
		keys |= keys_of(&view->sort);
	view->column_keys = keys & keys_that_split(view->by ?: BY(NAME));
	query->optional_keys =
		all && !options->cgroup && !(view->by & (BY_CGROUP_KEYS | BY(USER) | BY(QUEUER)));
	query->keys |= view->column_keys & (BY_CGROUP_KEYS | BY(USER) | BY_QUEUE_KEYS);
	if (!all && view->column_keys)
		query->by = (view->by ?: BY(NAME) | BY(THREAD)) | view->column_keys;
}
