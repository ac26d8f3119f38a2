/* Sorts by time the records that several CPUs write, which arrive only nearly in order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct timed_record {
	uint64_t time_ns;
	void *record;
};

struct reorder {
	struct timed_record *at;
	size_t popped; /* entries at the start of `at` that are gone */
	size_t count;
};

static inline size_t reorder_pending(const struct reorder *reorder)
{
	return reorder->count - reorder->popped;
}

/* Returns the buffer's copy of the record. */
void *reorder_push(struct reorder *reorder, uint64_t time_ns, const void *record, size_t size);

/* Call it between pushing and popping. */
void reorder_sort(struct reorder *reorder);

/* Removes the earliest record, which the caller frees. NULL if none is due by `until_ns`. */
struct timed_record reorder_pop(struct reorder *reorder, uint64_t until_ns);

void reorder_release(struct reorder *reorder);
