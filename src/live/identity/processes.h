/*
 * The process table: each process's name, parent, ancestors and command line, and whether the
 * filter chose it. It is kept from the kernel side's records. Only for the collector thread.
 */
#pragma once

#include "live/loader/probes.h"

/*
 * Call it once the hooks on forks and execs are attached, and before any other. It marks the
 * targets that exist already. Logs the cause and returns NULL on failure.
 */
struct processes *processes_open(const struct probes *probes, const struct query *query);

/* The functions below do nothing for a NULL table. */

/* Takes the new records, and rereads some titles. Call it before each pass. */
void processes_poll(struct processes *processes);

/* Asks the kernel side for every process again, as after a change of the target cgroups. */
void processes_list(struct processes *processes);

/* Fills in what is known of a task that has its ids. The strings last until the next call. */
void processes_describe(struct processes *processes, struct task *task);

/* The pids of those that are chosen and running. The caller frees the set. */
struct ids processes_chosen(struct processes *processes);

/* Forgets the processes that ended some time before `ns`. No task slot may still need those. */
void processes_forget(struct processes *processes, uint64_t ns);

/* The CPU time, since the last call, of the descendants of chosen processes that are not chosen. */
uint64_t processes_take_left_out(struct processes *processes);

void processes_close(struct processes *processes);
