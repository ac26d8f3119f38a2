#include "live/tables/reorder.h"

#include "util/mem.h"

#include <string.h>

void *reorder_push(struct reorder *reorder, uint64_t time_ns, const void *record, size_t size)
{
	void *copy = mem_dup(record, size);

	*array_push(reorder->at, reorder->count) = (struct timed_record){ time_ns, copy };
	return copy;
}

DEFINE_ORDER(earliest_first, struct timed_record, time_ns)

void reorder_sort(struct reorder *reorder)
{
	reorder->count -= reorder->popped;
	if (reorder->popped)
		memmove(reorder->at, reorder->at + reorder->popped,
			reorder->count * sizeof(*reorder->at));
	reorder->popped = 0;
	mem_sort(reorder->at, reorder->count, sizeof(*reorder->at), earliest_first);
}

struct timed_record reorder_pop(struct reorder *reorder, uint64_t until_ns)
{
	if (!reorder_pending(reorder) || reorder->at[reorder->popped].time_ns > until_ns)
		return (struct timed_record){ 0 };
	return reorder->at[reorder->popped++];
}

void reorder_release(struct reorder *reorder)
{
	for (size_t i = reorder->popped; i < reorder->count; i++)
		free(reorder->at[i].record);
	free(reorder->at);
}
