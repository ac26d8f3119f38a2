#include "symbols/query.h"

#include "util/mem.h"

size_t queries_lower_bound(const struct symbol_query *queries, size_t count, uint64_t offset)
{
	size_t first = 0;

	for (size_t end = count; first < end;) {
		size_t middle = (first + end) / 2;

		if (queries[middle].offset < offset)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

static char *copy_of(const char *text)
{
	return text ? mem_strdup(text) : NULL;
}

void query_copy(struct symbol_query *query, const struct symbol_query *answer)
{
	query->name = copy_of(answer->name);
	query->line = copy_of(answer->line);
	query->lacks_frame = answer->lacks_frame;
	query->callee = copy_of(answer->callee);
	query->callee_offset = answer->callee_offset;
	query->build_id = answer->build_id;
	query->found_at = answer->found_at;
	array_for_each(call, answer->inlines, answer->nr_inlines)
		*array_push(query->inlines, query->nr_inlines) =
			(struct inlined){ copy_of(call->name), copy_of(call->line) };
}

void query_release(struct symbol_query *query)
{
	array_for_each(call, query->inlines, query->nr_inlines) {
		free(call->name);
		free(call->line);
	}
	free(query->inlines);
	free(query->name);
	free(query->line);
	free(query->callee);
}
