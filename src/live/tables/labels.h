/* Gives the keys of a model row to one of the kernel's work rows, or task slots. */
#pragma once

#include "live/loader/probes.h"

/* Copies of the kernel's strings, which are terminated even if a copy was torn. */
struct label_text {
	char name[KW_NAME_LEN + 1];
	char queue[KW_QUEUE_LEN + 1];
	char queuer[KW_NAME_LEN + 1];
};

/* Returns the keys of a work row. Their strings may point into `text`. */
struct row label_row(const struct probes *probes, unsigned int index, struct label_text *text);

/* A row for something that is in no table, such as idle time or [overflow]. */
struct row label_special_row(enum row_class class, const char *name);

/* A task's identity, in a form that outlasts its slot. */
struct task_label {
	struct kw_identity who;
	char *cgroup_path; /* NULL until first needed; the label's user frees it */
};

/* Reads the path now, since the cgroup's entry may be evicted once the slot is freed. */
void task_label_find_cgroup(struct task_label *label, const struct probes *probes);

/* Sets a row's keys. Their strings point into the label. */
void task_label_name(struct task_label *label, const struct probes *probes, struct row *row);
