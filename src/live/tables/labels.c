#include "live/tables/labels.h"

#include "live/identity/identities.h"
#include "live/tables/cgroup_reader.h"

#include <string.h>

static struct row fixed_row(const struct probes *probes, unsigned int index)
{
	static const char *const vector_names[KW_FIXED_ROWS] = { [KW_ROW_HRTIMER] = "hrtimer",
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
		row.id = (int)probes->runtimes[index].vector;
	} else {
		row.name = ROW_OVERFLOW;
		row.overflow = true;
	}
	return row;
}

static bool is_fixed(const struct probes *probes, unsigned int index)
{
	return index < probes->config.cpus * KW_FIXED_ROWS;
}

static void name_queuer(const struct probes *probes, const struct kw_row_key *key, struct row *row,
			struct label_text *text)
{
	if (key->kind == KW_KIND_WORK_FROM_TASK) {
		row->queuer_class = CLASS_TASK;
		row->queuer = memcpy(text->queuer, key->queuer, sizeof(key->queuer));
	} else if (key->kind == KW_KIND_WORK_FROM_ROW && is_fixed(probes, key->queuer[0])) {
		struct row queuer = fixed_row(probes, key->queuer[0]);

		row->queuer_class = queuer.class;
		row->queuer = queuer.name;
	} else if (key->kind == KW_KIND_WORK_FROM_ROW) {
		row->queuer_class = CLASS_IRQ;
		row->queuer =
			memcpy(text->queuer, probes->labels[key->queuer[0]].name, KW_NAME_LEN);
	}
}

/* The kernel appends " [module]", and gives the address of a function that has no symbol. */
static const char *function_name(struct label_text *text)
{
	*strchrnul(text->name, ' ') = '\0';
	return text->name[0] && strncmp(text->name, "0x", 2) != 0 ? text->name : ROW_UNKNOWN;
}

static struct row pool_row(const struct probes *probes, unsigned int index, struct label_text *text)
{
	const struct kw_label *label = &probes->labels[index];
	struct row row = row_blank(label->key.kind == KW_KIND_IRQ ? CLASS_IRQ : CLASS_WORKQUEUE);

	memcpy(text->name, label->name, KW_NAME_LEN);
	memcpy(text->queue, label->queue, KW_QUEUE_LEN);
	row.cpu = label->key.cpu;
	if (row.class == CLASS_IRQ) {
		row.name = text->name[0] ? text->name : ROW_UNKNOWN;
		row.id = (int)label->key.irq;
	} else {
		row.name = function_name(text);
		row.queue = text->queue[0] ? text->queue : NULL;
		name_queuer(probes, &label->key, &row, text);
	}
	return row;
}

struct row label_row(const struct probes *probes, unsigned int index, struct label_text *text)
{
	*text = (struct label_text){ 0 };
	return is_fixed(probes, index) ? fixed_row(probes, index) : pool_row(probes, index, text);
}

struct row label_special_row(enum row_class class, const char *name)
{
	struct row row = row_blank(class);

	row.name = name;
	row.overflow = strcmp(name, ROW_OVERFLOW) == 0;
	return row;
}

void task_label_find_cgroup(struct task_label *label, const struct probes *probes)
{
	label->cgroup_path = label->cgroup_path ?: cgroup_reader_path(probes, label->who.cgroup);
}

void task_label_name(struct task_label *label, const struct probes *probes, struct row *row)
{
	struct kw_identity *who = &label->who;

	task_label_find_cgroup(label, probes);
	/* A task may have been renamed in the middle of the copy. */
	who->comm[KW_COMM_LEN - 1] = who->process[KW_COMM_LEN - 1] = '\0';
	row->name = who->comm;
	row->task = (struct task){ .id = who->id,
				   .kernel_thread = who->kernel_thread,
				   .cgroup.path = label->cgroup_path,
				   .process = who->process };
	row->task.id.tid = who->id.tid ?: NO_ID;
	row->task.id.pid = who->id.pid ?: NO_ID;
	identities_describe(probes, &row->task, who->uid);
}
