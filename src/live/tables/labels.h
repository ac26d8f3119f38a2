/* Says which work a row of the kernel's tables stands for, and which task a slot. */
#pragma once

#include "live/loader/probes.h"

/* The kernel's strings, with an end that does not depend on a writer. */
struct label_text {
	char name[KW_NAME_LEN + 1];
	char queue[KW_QUEUE_LEN + 1];
	char queuer[KW_NAME_LEN + 1];
};

/* A row with its keys, whose strings may be in `text`. */
struct row label_row(const struct probes *probes, unsigned int index, struct label_text *text);

/* A row for something that is in no table, such as idle time or [overflow]. */
struct row label_special_row(enum row_class class, const char *name);

/* Who a slot's task is, in a form that outlasts the slot. */
struct task_label {
	struct kw_who who;
	char *cgroup_path; /* once it has been needed; the owner frees it */
};

/* For a label that may be named only after its slot, and so its cgroup's entry, is freed. */
void task_label_find_cgroup(struct task_label *label, const struct probes *probes);

/* Gives a row its keys, whose strings are in the label. */
void task_label_name(struct task_label *label, const struct probes *probes, struct row *row);
