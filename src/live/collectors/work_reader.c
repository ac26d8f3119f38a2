#include "live/collectors/work_reader.h"

#include "live/loader/plan.h"
#include "live/tables/labels.h"
#include "live/tables/tallies.h"
#include "util/mem.h"

#include <string.h>

struct work_seen {
	struct kw_series *runtimes; /* allocated at the first event */
	struct kw_series *latencies;
	uint64_t cpu_ns; /* reported so far */
	int twin;	 /* 1 + row.twin, once it is known */

	/* Between reading and emitting. */
	struct stats *runtime;
	struct stats *latency;
	uint64_t running_ns;
};

void work_reader_init(struct work_reader *reader, const struct probes *probes)
{
	*reader = (struct work_reader){
		.probes = probes,
		.seen = mem_alloc(probes->config.rows, sizeof(*reader->seen)),
	};
}

static struct stats *read_new(struct kw_series *series, struct kw_series **seen)
{
	if (!kw_once(series->tally.count))
		return NULL;
	if (!*seen)
		*seen = mem_alloc(1, sizeof(**seen));
	return series_read(series, *seen);
}

void work_reader_read(struct work_reader *reader)
{
	const struct probes *probes = reader->probes;
	const struct kw_config *config = &probes->config;

	reader->nr_rows = probes_rows_in_use(probes);
	for (unsigned int i = 0; i < reader->nr_rows; i++) {
		struct work_seen *seen = &reader->seen[i];

		if (config->runtime)
			seen->runtime = read_new(&probes->runtimes[i], &seen->runtimes);
		if (plan_has_latencies(config))
			seen->latency = read_new(&probes->latencies[i], &seen->latencies);
	}
}

void work_reader_add_running(struct work_reader *reader, unsigned int row, uint64_t self_ns)
{
	if (row < reader->nr_rows)
		reader->seen[row].running_ns += self_ns;
}

/* Handlers with one line and one name are numbered as they appear, alike on every CPU. */
static int twin_of(struct work_reader *reader, unsigned int index)
{
	const struct kw_label *labels = reader->probes->labels;
	const struct kw_label *label = &labels[index];
	int *twin = &reader->seen[index].twin;
	int last = 0;

	for (unsigned int i = 0; !*twin && i < reader->nr_rows; i++) {
		if (!reader->seen[i].twin || labels[i].key.irq != label->key.irq ||
		    strncmp(labels[i].name, label->name, KW_NAME_LEN) != 0)
			continue;
		if (labels[i].key.handler == label->key.handler)
			*twin = reader->seen[i].twin;
		last = MAX(last, reader->seen[i].twin);
	}
	*twin = *twin ?: last + 1;
	return *twin - 1;
}

static void emit_row(struct work_reader *reader, unsigned int index, struct snapshot *snapshot)
{
	struct work_seen *seen = &reader->seen[index];
	uint64_t cpu_ns = (seen->runtimes ? seen->runtimes->self : 0) + seen->running_ns;
	struct label_text text;
	struct row row;

	seen->running_ns = 0;
	cpu_ns = MAX(cpu_ns, seen->cpu_ns);
	if (!seen->runtime && !seen->latency && cpu_ns == seen->cpu_ns)
		return;
	row = label_row(reader->probes, index, &text);
	if (reader->probes->labels[index].key.kind == KW_KIND_IRQ)
		row.twin = twin_of(reader, index);
	row.cpu_ns = cpu_ns - seen->cpu_ns;
	row.runtime = seen->runtime;
	row.latency = seen->latency;
	seen->cpu_ns = cpu_ns;
	seen->runtime = NULL;
	seen->latency = NULL;
	/* The ledger times interrupts and softirqs whether or not they were asked for. */
	if (!(snapshot->measured.runtime & CLASS_BIT(row.class))) {
		stats_free(row.runtime);
		row.runtime = NULL;
		row.cpu_ns = 0;
	}
	if (!row.runtime && !row.latency && !row.cpu_ns)
		return;
	/* The item may have begun in an earlier window. */
	snapshot->lost[LOSS_WORK_TABLE] = MAX(snapshot->lost[LOSS_WORK_TABLE], row.overflow);
	snapshot_add_row(snapshot, &row);
}

void work_reader_emit(struct work_reader *reader, struct snapshot *snapshot)
{
	for (unsigned int i = 0; i < reader->nr_rows; i++)
		emit_row(reader, i, snapshot);
}

void work_reader_forget(struct work_reader *reader, unsigned int row)
{
	free(reader->seen[row].runtimes);
	free(reader->seen[row].latencies);
	reader->seen[row] = (struct work_seen){ 0 };
}

void work_reader_release(struct work_reader *reader)
{
	for (unsigned int i = 0; i < reader->nr_rows; i++)
		work_reader_forget(reader, i);
	free(reader->seen);
}
