#include "live/tables/ledgers.h"

#include "util/mem.h"

#define load_acquire(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)

#define READ_TRIES 100000

/* Returns false if a switch had written only one of `run` and `run_slot`. */
static bool copy_running(const struct kw_ledger *ledger, struct ledger_copy *copy)
{
	__u64 run_slot = load_acquire(ledger->run_slot);

	copy->run = load_acquire(ledger->run);
	copy->slot = run_slot & ((1 << KW_SLOT_BITS) - 1);
	return run_slot == ((__u64)copy->run << KW_SLOT_BITS | copy->slot);
}

/* Only `run` and `run_slot` must match. The other words are valid each by itself. */
void ledger_copy(const struct kw_ledger *ledger, const struct kw_task *idle_slot,
		 struct ledger_copy *copy)
{
	for (int tries = 0; !copy_running(ledger, copy); tries++) {
		/* The CPU is stalled inside a switch, so the new slice has no time yet. */
		if (tries == READ_TRIES) {
			copy->run = INT64_MIN / 2;
			break;
		}
	}
	copy->slice_start = load_acquire(ledger->slice_start);
	copy->idle = load_acquire(idle_slot->runtime);
	copy->softirq = load_acquire(ledger->softirq);
	copy->irq = load_acquire(ledger->irq);
}

static uint64_t task_clock(const struct ledger_copy *copy, uint64_t now)
{
	uint64_t irq_free = now - stopwatch_read(copy->irq, now);

	return irq_free - stopwatch_read(copy->softirq, irq_free);
}

uint64_t ledger_running_total(const struct ledger_copy *copy, uint64_t now)
{
	return MAX((int64_t)(copy->run + task_clock(copy, now)), 0);
}

uint64_t ledger_open_slice(const struct ledger_copy *copy, uint64_t now)
{
	return MAX((int64_t)(task_clock(copy, now) - copy->slice_start), 0);
}

void ledger_totals(const struct ledger_copy *copy, unsigned int cpu, uint64_t now,
		   uint64_t totals[CPU_PARTS])
{
	totals[PART_IRQ] = stopwatch_read(copy->irq, now);
	totals[PART_SOFTIRQ] = stopwatch_read(copy->softirq, now - totals[PART_IRQ]);
	totals[PART_IDLE] =
		MAX(copy->idle, copy->slot == cpu ? ledger_running_total(copy, now) : 0);
	totals[PART_TASK] = task_clock(copy, now) - totals[PART_IDLE];
}
