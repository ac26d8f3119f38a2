/*
 * Holds each task's sleeps, and the split of its wall time, until the task's own row goes into a
 * window. So a window never has sleeps without their task.
 */
#pragma once

#include "live/loader/probes.h"
#include "live/tables/ledgers.h"

struct sleep_accounts {
	const struct probes *probes;
	struct sleep_account *by_slot; /* NULL unless sleeps are summed */
	size_t nr_rows;
	struct names names; /* for the strings of the rows */
};

void sleep_accounts_init(struct sleep_accounts *accounts, const struct probes *probes);

/* Takes over the stats. The strings must be in the accounts' pool. */
void sleep_accounts_add(struct sleep_accounts *accounts, unsigned int slot, struct sleep sleep,
			struct stats *stats);

/* For a task that has been asleep from `since_ns` to the present edge. */
void sleep_accounts_note_open(struct sleep_accounts *accounts, unsigned int slot,
			      uint64_t since_ns);

/* Copies the waits and the interrupts of every task, as of a window's edge. */
void sleep_accounts_scan(struct sleep_accounts *accounts, const struct ledger_copy *ledgers,
			 uint64_t edge_ns);

/*
 * Takes what is new of a task's split. `until_ns` is the window's edge, or 0 between edges; a live
 * task then gives only its time asleep.
 */
struct wall_split sleep_accounts_take_split(struct sleep_accounts *accounts, unsigned int slot,
					    bool dead, struct snapshot *window, uint64_t until_ns);

/* Moves the sleeps behind that split to the window, with the keys of the task's row. */
void sleep_accounts_move_rows(struct sleep_accounts *accounts, unsigned int slot,
			      const struct row *task, struct snapshot *window);

/* For a slot that is about to be freed. */
void sleep_accounts_forget(struct sleep_accounts *accounts, unsigned int slot);
void sleep_accounts_release(struct sleep_accounts *accounts);
