#include "model/query.h"

unsigned int query_sample_keys(const struct query *query)
{
	const struct filter *filter = query->filter;
	/* A name picks tasks by their comm even in a file that has no contexts. */
	unsigned int shown = query->sampling.keys & ~(filter->name ? BY(CONTEXT) : 0);
	unsigned int tested = filter_task_dimensions(filter) | (filter->cpus.count ? BY(CPU) : 0) |
			      (filter->classes && filter->classes != CLASSES_ALL ? BY(CONTEXT) : 0);

	return shown | dimension_sample_keys(tested);
}
