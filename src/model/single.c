#include "model/single.h"

#include "util/mem.h"

bool single_is_run(const struct single *single)
{
	return !single->lost && single->row.class != CLASS_TASK;
}

bool single_reaches(const struct single *single, uint64_t min_ns)
{
	return single->end_ns - single->start_ns >= min_ns || single->latency_ns >= min_ns;
}

uint64_t single_end_wall_ns(const struct single *single)
{
	return single->wall_ns + single->end_ns - single->start_ns;
}

void single_release(struct single *single)
{
	free(single->culprits);
	free(single->frames);
}

struct singles *singles_new(void)
{
	return mem_alloc(1, sizeof(struct singles));
}

void singles_add(struct singles **singles, const struct single *single)
{
	struct singles *all = *singles = *singles ?: singles_new();
	struct single *added = array_push(all->at, all->count, all->capacity);

	*added = *single;
	row_pool_strings(&added->row, &all->names);
	for (size_t i = 0; i < added->nr_culprits; i++)
		row_pool_strings(&added->culprits[i], &all->names);
	for (size_t i = 0; i < added->depth; i++)
		frame_pool_strings(&added->frames[i], &all->names);
}

void singles_keep(struct singles *singles, bool (*keep)(const struct row *, const void *),
		  const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < singles->count; i++) {
		if (singles->at[i].lost || keep(&singles->at[i].row, context))
			singles->at[kept++] = singles->at[i];
		else
			single_release(&singles->at[i]);
	}
	singles->count = kept;
}

void singles_free(struct singles *singles)
{
	if (!singles)
		return;
	for (size_t i = 0; i < singles->count; i++)
		single_release(&singles->at[i]);
	free(singles->at);
	names_free(&singles->names);
	free(singles);
}
