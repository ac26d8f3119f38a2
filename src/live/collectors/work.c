/* Turns the kernel's work rows into the rows of a window, and recycles those that are idle. */
#include "data/totals.h"
#include "live/collector.h"
#include "live/loader/plan.h"
#include "live/tables/labels.h"
#include "live/tables/row_pool.h"
#include "live/tables/tallies.h"

/* What has been read of a row. */
struct seen_work {
	struct kw_series *runtimes; /* allocated at the first event */
	struct kw_series *latencies;
	uint64_t cpu_ns; /* reported so far */
	int twin;	 /* 1 + row.twin, once it is known */

	/* Read in this pass, and not in the window yet. */
	struct stats *runtime;
	struct stats *latency;
};

struct work_state {
	struct collect_context *context;
	struct seen_work *seen; /* by row */
	unsigned int nr_rows;	/* in use at the last read */
	struct row_pool pool;
};

static int collector_open(struct collect_context *context, void **state)
{
	struct work_state *work = *state = mem_new(struct work_state, .context = context);

	work->seen = mem_alloc(context->probes.config.rows, sizeof(*work->seen));
	row_pool_init(&work->pool, &context->probes);
	return 0;
}

static void collector_poll(void *state)
{
	struct work_state *work = state;

	if (work->context->probes.config.runtime)
		probes_check_labels(&work->context->probes);
	if (row_pool_is_due(&work->pool, work->context->now_ns))
		work->context->pass = PASS_FULL;
}

static struct stats *read_new(struct kw_series *series, struct kw_series **seen)
{
	if (!kw_once(series->tally.count))
		return NULL;
	if (!*seen)
		*seen = mem_alloc(1, sizeof(**seen));
	return series_read(series, *seen);
}

static void collector_read(void *state)
{
	struct work_state *work = state;
	const struct probes *probes = &work->context->probes;
	const struct kw_config *config = &probes->config;

	work->nr_rows = probes_rows_in_use(probes);
	for (unsigned int i = 0; i < work->nr_rows; i++) {
		struct seen_work *seen = &work->seen[i];

		if (config->runtime)
			seen->runtime = read_new(&probes->runtimes[i], &seen->runtimes);
		if (plan_has_latencies(config))
			seen->latency = read_new(&probes->latencies[i], &seen->latencies);
	}
}

/* Numbers the handlers that share an IRQ line and a name. Every CPU gets the same numbers. */
static int twin_of(struct work_state *work, unsigned int index)
{
	const struct kw_label *labels = work->context->probes.labels;
	const struct kw_label *label = &labels[index];
	int *twin = &work->seen[index].twin;
	int last = 0;

	for (unsigned int i = 0; !*twin && i < work->nr_rows; i++) {
		if (!work->seen[i].twin || labels[i].key.irq != label->key.irq ||
		    strncmp(labels[i].name, label->name, KW_NAME_LEN) != 0)
			continue;
		if (labels[i].key.handler == label->key.handler)
			*twin = work->seen[i].twin;
		last = MAX(last, work->seen[i].twin);
	}
	*twin = *twin ?: last + 1;
	return *twin - 1;
}

static void emit_row(struct work_state *work, unsigned int index, struct snapshot *window)
{
	const struct probes *probes = &work->context->probes;
	struct seen_work *seen = &work->seen[index];
	uint64_t cpu_ns =
		(seen->runtimes ? seen->runtimes->self : 0) + work->context->running_work_ns[index];
	struct label_text text;
	struct row row;

	cpu_ns = MAX(cpu_ns, seen->cpu_ns);
	if (!seen->runtime && !seen->latency && cpu_ns == seen->cpu_ns)
		return;
	row = label_row(probes, index, &text);
	if (probes->labels[index].key.kind == KW_KIND_IRQ)
		row.twin = twin_of(work, index);
	row.cpu_ns = cpu_ns - seen->cpu_ns;
	row.runtime = seen->runtime;
	row.latency = seen->latency;
	seen->cpu_ns = cpu_ns;
	seen->runtime = NULL;
	seen->latency = NULL;
	/* The ledger times interrupts and softirqs whether or not they were asked for. */
	if (!(window->measured.runtime & CLASS_BIT(row.class))) {
		stats_free(row.runtime);
		row.runtime = NULL;
		row.cpu_ns = 0;
	}
	if (!row.runtime && !row.latency && !row.cpu_ns)
		return;
	/* The kernel counts this loss when an item starts, which may be in an earlier window. */
	window->lost[LOSS_WORK_TABLE] = MAX(window->lost[LOSS_WORK_TABLE], row.overflow);
	snapshot_add_row(window, &row);
}

static void forget_row(void *state, unsigned int row)
{
	struct seen_work *seen = &((struct work_state *)state)->seen[row];

	free(seen->runtimes);
	free(seen->latencies);
	*seen = (struct seen_work){ 0 };
}

static void collector_collect(void *state)
{
	struct work_state *work = state;
	struct collect_context *context = work->context;

	if (context->pass < PASS_REAP)
		return;
	for (unsigned int i = 0; i < work->nr_rows; i++)
		emit_row(work, i, context->window);
	memset(context->running_work_ns, 0, context->probes.config.rows * sizeof(uint64_t));
	if (context->pass >= PASS_FULL)
		row_pool_sweep(&work->pool, context->now_ns, forget_row, work);
}

static void collector_close(void *state)
{
	struct work_state *work = state;

	for (unsigned int i = 0; i < work->nr_rows; i++)
		forget_row(work, i);
	free(work->seen);
	row_pool_release(&work->pool);
}

const struct collector_ops work_collector = {
	.open = collector_open,
	.poll = collector_poll,
	.read = collector_read,
	.collect = collector_collect,
	.close = collector_close,
};
