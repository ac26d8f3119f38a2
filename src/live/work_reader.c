#include "live/work_reader.h"

#include "live/tallies.h"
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

/* The kernel's strings, with an end that does not depend on a writer. */
struct label_text {
	char name[KW_NAME_LEN + 1];
	char queue[KW_QUEUE_LEN + 1];
	char queuer[KW_NAME_LEN + 1];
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
		if (config->softirq_latency || config->work_latency || config->waits_by_cpu)
			seen->latency = read_new(&probes->latencies[i], &seen->latencies);
	}
}

void work_reader_add_running(struct work_reader *reader, unsigned int row, uint64_t self_ns)
{
	if (row < reader->nr_rows)
		reader->seen[row].running_ns += self_ns;
}

static struct row fixed_row(const struct work_reader *reader, unsigned int index)
{
	static const char *const vector_names[KW_FIXED_ROWS] = {
#define X(name) [KW_ROW_##name] = #name,
		KW_VECTORS(X)
#undef X
	};
	unsigned int which = index % KW_FIXED_ROWS;
	struct row row = row_blank(which == KW_ROW_WORK_OVERFLOW ? CLASS_WORKQUEUE : CLASS_IRQ);

	row.cpu = (int)(index / KW_FIXED_ROWS);
	if (which < KW_SOFTIRQS) {
		row.class = CLASS_SOFTIRQ;
		row.name = softirq_name(which);
		row.id = (int)which;
	} else if (which == KW_ROW_TASKS) {
		row.class = CLASS_TASK;
	} else if (vector_names[which]) {
		row.name = vector_names[which];
		row.id = (int)reader->probes->runtimes[index].vector;
	} else {
		row.name = ROW_OVERFLOW;
		row.overflow = true;
	}
	return row;
}

static bool is_fixed(const struct work_reader *reader, unsigned int index)
{
	return index < reader->probes->config.cpus * KW_FIXED_ROWS;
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

static void name_queuer(const struct work_reader *reader, const struct kw_row_key *key,
			struct row *row, struct label_text *text)
{
	if (key->kind == KW_KIND_WORK_FROM_TASK) {
		row->queuer_class = CLASS_TASK;
		row->queuer = memcpy(text->queuer, key->queuer, sizeof(key->queuer));
	} else if (key->kind == KW_KIND_WORK_FROM_ROW && is_fixed(reader, key->queuer[0])) {
		struct row queuer = fixed_row(reader, key->queuer[0]);

		row->queuer_class = queuer.class;
		row->queuer = queuer.name;
	} else if (key->kind == KW_KIND_WORK_FROM_ROW) {
		row->queuer_class = CLASS_IRQ;
		row->queuer = memcpy(text->queuer, reader->probes->labels[key->queuer[0]].name,
				     KW_NAME_LEN);
	}
}

/* The kernel adds " [module]". For a function that it cannot name it gives the address. */
static const char *function_name(struct label_text *text)
{
	*strchrnul(text->name, ' ') = '\0';
	return text->name[0] && strncmp(text->name, "0x", 2) != 0 ? text->name : ROW_UNKNOWN;
}

static struct row pool_row(struct work_reader *reader, unsigned int index, struct label_text *text)
{
	const struct kw_label *label = &reader->probes->labels[index];
	struct row row = row_blank(label->key.kind == KW_KIND_IRQ ? CLASS_IRQ : CLASS_WORKQUEUE);

	memcpy(text->name, label->name, KW_NAME_LEN);
	memcpy(text->queue, label->queue, KW_QUEUE_LEN);
	row.cpu = label->key.cpu;
	if (row.class == CLASS_IRQ) {
		row.name = text->name[0] ? text->name : ROW_UNKNOWN;
		row.id = (int)label->key.irq;
		row.twin = twin_of(reader, index);
	} else {
		row.name = function_name(text);
		row.queue = text->queue[0] ? text->queue : NULL;
		name_queuer(reader, &label->key, &row, text);
	}
	return row;
}

static void emit_row(struct work_reader *reader, unsigned int index, struct snapshot *snapshot)
{
	struct work_seen *seen = &reader->seen[index];
	uint64_t cpu_ns = (seen->runtimes ? seen->runtimes->self : 0) + seen->running_ns;
	struct label_text text = { 0 };
	struct row row;

	seen->running_ns = 0;
	cpu_ns = MAX(cpu_ns, seen->cpu_ns);
	if (!seen->runtime && !seen->latency && cpu_ns == seen->cpu_ns)
		return;
	row = is_fixed(reader, index) ? fixed_row(reader, index) : pool_row(reader, index, &text);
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
	if (row.runtime || row.latency || row.cpu_ns)
		snapshot_add_row(snapshot, &row);
}

void work_reader_emit(struct work_reader *reader, struct snapshot *snapshot)
{
	for (unsigned int i = 0; i < reader->nr_rows; i++)
		emit_row(reader, i, snapshot);
}

void work_reader_release(struct work_reader *reader)
{
	for (unsigned int i = 0; i < reader->nr_rows; i++) {
		free(reader->seen[i].runtimes);
		free(reader->seen[i].latencies);
	}
	free(reader->seen);
}
