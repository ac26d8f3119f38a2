/* The inside of the process table, which processes.c and titles.c share. */
#pragma once

#include "live/identity/processes.h"
#include "shared/processes.h"
#include "util/hash.h"

#include <utlist.h>

/* One program of a process. An exec ends it, and starts another. */
struct process {
	UT_hash_handle hh;
	struct kw_process_id id;
	char name[KW_COMM_LEN];
	char *ancestors;
	char *cmdline;
	uint32_t ppid;
	bool is_chosen;
	bool has_parents_name; /* so that name is among its ancestors already */
	bool has_chosen_ancestor;
	bool cmdline_is_wanted;
	bool is_listed;	     /* by the listing in progress */
	uint64_t counted_ns; /* of its CPU time, if it is left out */
	uint64_t title_due_ns;
	uint64_t ended_ns;	     /* 0 while it runs */
	struct process *prev, *next; /* in `running` or in `ended` */
};

struct processes {
	const struct probes *probes;
	const struct query *query;
	struct ring_buffer *ring;
	size_t records_left; /* that the drain in progress may take */
	struct process *by_id;
	struct process *running; /* in the order in which their titles are read */
	struct process *ended;	 /* the earliest first */
	struct title_batch *titles;
	bool reads_titles;
	uint64_t lost; /* records, as last read */
	uint64_t left_out_ns;
	uint64_t now_ns;
};

/* Returns NULL for an unknown one. */
struct process *processes_find(const struct processes *processes, struct kw_process_id id);

/* Applies the records that are in the ring. */
void processes_drain(struct processes *processes);

/* Takes over the text. */
static inline void process_set_cmdline(struct process *process, char *cmdline)
{
	free(process->cmdline);
	process->cmdline = cmdline;
}
