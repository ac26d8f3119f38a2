#include "why/shares.h"

#include "model/rows.h"
#include "util/mem.h"
#include "util/text.h"

int row_compare_programs(const struct row *a, const struct row *b)
{
	return COMPARE(a->class, b->class) ?: text_compare(a->task.process ?: a->name, b->task.process ?: b->name) ?: text_compare(a->task.cgroup.path, b->task.cgroup.path) ?: text_compare(a->host, b->host);
}

static int by_program_then_thread(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return row_compare_programs(a, b) ?: COMPARE(a->task.id.pid, b->task.id.pid) ?: COMPARE(a->task.id.tid, b->task.id.tid);
}

static int largest_first(const void *left, const void *right)
{
	return COMPARE(((const struct share *)right)->ns, ((const struct share *)left)->ns)
		       ?: by_program_then_thread(left, right);
}

static void sum_threads(struct shares *shares)
{
	size_t kept = 0;

	mem_sort(shares->at, shares->count, sizeof(struct share), by_program_then_thread);
	array_for_each(share, shares->at, shares->count) {
		if (kept && !by_program_then_thread(&shares->at[kept - 1], share))
			shares->at[kept - 1].ns += share->ns;
		else
			shares->at[kept++] = *share;
	}
	shares->count = shares->nr_summed = kept;
}

void shares_add(struct shares *shares, const struct row *who, uint64_t ns)
{
	struct share *last = shares->count ? &shares->at[shares->count - 1] : NULL;

	if (last && !row_compare_keys(&last->row, who))
		last->ns += ns;
	else if (ns)
		*array_push(shares->at, shares->count) = (struct share){ *who, ns, 1 };
	if (shares->count >= NEXT_COALESCE(shares->nr_summed))
		sum_threads(shares);
}

void shares_sum_threads(struct shares *shares)
{
	sum_threads(shares);
	mem_sort(shares->at, shares->count, sizeof(struct share), largest_first);
}

void shares_sum_programs(struct shares *shares)
{
	size_t kept = 0;

	sum_threads(shares);
	for (size_t first = 0, end = 0; first < shares->count; first = end) {
		const struct share *at = shares->at, *largest = &at[first];
		struct share sum = { 0 };

		for (; end < shares->count && !row_compare_programs(&at[first].row, &at[end].row);
		     end++) {
			largest = at[end].ns > largest->ns ? &at[end] : largest;
			sum.ns += at[end].ns;
			sum.processes += end == first ||
					 at[end].row.task.id.pid != at[end - 1].row.task.id.pid;
		}
		sum.row = largest->row;
		shares->at[kept++] = sum;
	}
	shares->count = kept;
	mem_sort(shares->at, shares->count, sizeof(struct share), largest_first);
}

struct share shares_top_program(struct shares *shares)
{
	shares_sum_programs(shares);
	return shares->count ? *shares->at : (struct share){ 0 };
}

void shares_release(struct shares *shares)
{
	free(shares->at);
}
