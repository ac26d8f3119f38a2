#include "model/single.h"

#include "util/mem.h"

#include <fnmatch.h>
#include <string.h>

bool single_is_run(const struct single *single)
{
	return !single->lost && single->row.class != CLASS_TASK;
}

bool single_has_self(const struct single *single)
{
	return single_is_run(single) && !single->self_absent;
}

bool single_reaches(const struct single *single, uint64_t min_ns)
{
	return single->end_ns - single->start_ns >= min_ns || single->latency_ns >= min_ns;
}

uint64_t single_end_wall_ns(const struct single *single)
{
	return single->wall_ns + single->end_ns - single->start_ns;
}

/* The frames that are the same for every event of a class. */
static bool is_machinery(const struct frame *frame)
{
	static const char *const patterns[] = {
		"bpf_prog_*",		"bpf_trace_run*",    "__bpf_trace_*",
		"__traceiter_*",	"trace_*",	     "bpf_get_*stack*",
		"*do_softirq*",		"handle_softirqs*",  "*irq_exit",
		"*irq_exit_rcu",	"invoke_softirq*",   "__softirqentry_text_start",
		"call_on_irq_stack",	"__switch_to*",	     "perf_trace_*",
		"*handle_*irq*",	"el[01]*_interrupt", "*el[01]*_irq*",
		"do_interrupt_handler",
	};

	for (size_t i = 0; frame->kernel && i < ARRAY_SIZE(patterns); i++) {
		if (fnmatch(patterns[i], frame->name, 0) == 0)
			return true;
	}
	return false;
}

/* A BPF program has no name where the kernel keeps it out of its symbols. */
void single_trim_chain(struct single *single, size_t depth)
{
	size_t skipped = 0;

	for (size_t i = 0; i < single->depth; i++) {
		const struct frame *frame = &single->frames[i];

		if (is_machinery(frame))
			skipped = i + 1;
		else if (!frame->kernel || strcmp(frame->name, ROW_UNKNOWN) != 0)
			break;
	}
	single->depth = MIN(single->depth - skipped, depth);
	memmove(single->frames, single->frames + skipped, single->depth * sizeof(*single->frames));
	single->frames = mem_check(
		reallocarray(single->frames, MAX(single->depth, 1), sizeof(*single->frames)));
}

static int largest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(b->in_worst_ns, a->in_worst_ns) ?: row_compare_keys(a, b);
}

void single_sort_culprits(struct single *single)
{
	single->nr_culprits = rows_coalesce(single->culprits, single->nr_culprits);
	mem_sort(single->culprits, single->nr_culprits, sizeof(struct row), largest_first);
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
