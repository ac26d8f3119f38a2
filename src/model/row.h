/* One line of a report: a kind of work or a task, and what was measured of it. */
#pragma once

#include "model/dimension.h"
#include "model/sleep.h"
#include "model/stats.h"
#include "shared/classes.h"
#include "util/names.h"
#include "util/units.h"

#include <stddef.h>

#define ROW_OVERFLOW "[overflow]"
#define ROW_UNKNOWN "[unknown]"
#define ROW_ALL_TASKS "[all tasks]"

/* Some task is always waiting on a busy machine, so a shorter open wait is not reported. */
#define LONG_WAIT_NS (10 * NS_PER_MS)

/* With a task's runtime and stolen time, the last three add up to the first. */
struct wall_split {
	uint64_t lifetime_ns;	 /* the part of the window in which the task existed */
	uint64_t interrupted_ns; /* by IRQs and softirqs, while it was on a CPU */
	uint64_t wait_ns;	 /* for a CPU; a wait that spans an edge is cut there */
	uint64_t asleep_ns;
};

/* A key that does not apply, or that grouping removed, is NULL, NO_ID or, for times, 0. */
struct row {
	/* Keys. The table that has the row owns the strings. */
	const char *name; /* not a key for a task with a pid, which gets its latest name */
	const char *host;
	const char *queue;
	const char *queuer;
	struct task task; /* for a quota, only its cgroup */
	struct sleep sleep;
	int cpu;
	int id; /* IRQ, vector or softirq number */
	uint8_t class;
	uint8_t queuer_class;
	uint8_t twin; /* tells apart handlers that share both a line and a name */

	bool exited;
	bool whole_life : 1; /* the task began and exited within this row */
	bool overflow : 1;
	bool name_is_key : 1;	   /* the name is a key although there is a pid */
	bool has_more_members : 1; /* `members` is a lower bound */
	const char *long_name;	   /* `name`, and more to tell it from its namesakes; or NULL */
	const char *affinity;	   /* victims: the CPUs that it may use, as a list; or NULL */
	uint32_t members;	   /* the number of tasks that rows_sum_by_name() summed; or 0 */
	uint64_t order;		   /* greater for rows that were added later */

	/* CPU time that no other row has. For a kworker, it excludes the work items. */
	uint64_t cpu_ns;
	uint64_t runtime_ns;	/* tasks: on a CPU, less interrupts and stolen time */
	uint64_t stolen_ns;	/* tasks: on a CPU that the hypervisor had taken away */
	uint64_t slices;	/* tasks: the number of switches to it */
	uint64_t waiting_ns;	/* tasks: length of a long wait that outlasts the window */
	uint64_t in_worst_ns;	/* culprits: their part of the victim's longest wait */
	struct wall_split wall; /* tasks, if sleeps were measured */
	struct stats *runtime;
	struct stats *latency; /* in a row of sleeps, their lengths */
};

typedef bool (*row_predicate)(const struct row *row, const void *context);

/* A row with no keys. */
struct row row_blank(enum row_class class);

static inline struct keys row_keys(const struct row *row)
{
	return (struct keys){ row->name, row->host, .cpu = row->cpu, .task = &row->task };
}

/* NULL for CLASS_NONE. */
const char *class_name(enum row_class class);

/* The word of -k, which for tasks is "sched". */
const char *class_word(enum row_class class);

/* Takes a class's name or its -k word. Returns CLASS_NONE if neither matches. */
enum row_class class_named(const char *name, size_t length);
const char *softirq_name(unsigned int vec);

/* What to call a row whose name may have been grouped away. NULL if it has no text at all. */
const char *row_label(const struct row *row);

/* A suffix for the label: " x20" for a sum of 20 tasks, and otherwise empty. */
struct short_text row_members_text(const struct row *row);

/* The IRQ of a kernel thread that is called irq/N-NAME, or NO_ID. */
int row_irq_of_thread(const char *comm, bool kernel_thread);

/* Turns an IRQ thread's row into an IRQ's, with one run for each time slice. */
void row_make_irq_of_thread(struct row *row);

/* False for the sum of all tasks of a CPU, whose time slices are not counted. */
bool row_has_slices(const struct row *row);

bool row_has_self(const struct row *row);

/* The time in the waits that ended, plus that of an open wait. */
uint64_t row_wait_ns(const struct row *row);

/* Orders rows by their keys. Rows that compare equal are parts of one row. */
int row_compare_keys(const struct row *a, const struct row *b);

/* The same without the keys of a sleep, which come last. A sleep then equals its task's row. */
int row_compare_owners(const struct row *a, const struct row *b);

/* Whether the row is the part of one thread's sleep that touches an edge of the window. */
bool row_is_cut_sleep(const struct row *row);

/* For qsort(). */
int row_compare_keys_then_order(const void *left, const void *right);

/* Leaves one row for each key, in the order of the keys, and returns how many. */
size_t rows_coalesce(struct row *rows, size_t count);

/* The copy has its own stats, and shares the strings. */
struct row row_copy(const struct row *row);

/* Clears a task's ids, so that it is summed with the other tasks of its name. */
void row_forget_ids(struct row *row);

/* Clears every key but the class, the host, the CPU and the kind of a sleep. */
void row_make_overflow(struct row *row);

/* Clears what is not in `keys`, but for names and ids. A queuer keeps its queue. */
void row_keep_keys(struct row *row, unsigned int keys);

void row_rebase(struct row *row, const char *host, uint64_t shift_ns);

/* Points the row at copies of its strings. */
void row_pool_strings(struct row *row, struct names *names);

/* Adds the measurements of a row that came later. */
void row_add(struct row *into, const struct row *from);

void row_release(struct row *row);
