/* Remembers which task each holder stands for, also for a while after its slot has been freed. */
#pragma once

#include "live/probes.h"

struct roster_entry;

struct roster {
	const struct probes *probes;
	struct roster_entry *entries;
	uint64_t scans;
};

/* Looks at every slot. Call it before any is freed. */
void roster_scan(struct roster *roster);

/* The row's strings last until the next scan. A task that is forgotten has only an unknown name. */
struct row roster_row(struct roster *roster, uint64_t holder);

void roster_release(struct roster *roster);
