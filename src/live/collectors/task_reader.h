/* Turns the kernel's task slots into the rows of a snapshot, and frees the slots of dead tasks. */
#pragma once

#include "live/collectors/work_reader.h"

struct task_seen;
struct task_sighting;

struct task_reader {
	const struct probes *probes;
	bool wanted;			 /* if not, slots are only freed */
	struct task_seen *seen;		 /* by slot */
	struct kw_task_hist *seen_hists; /* by place in the pool */
	struct task_sighting *sightings; /* in order of slot */
	unsigned int nr_sightings;
};

void task_reader_init(struct task_reader *reader, const struct probes *probes, bool wanted);

/* Notes the runtime of each slot in use, or of the dead only. It is quick, and may be repeated. */
void task_reader_scan(struct task_reader *reader, bool dead_only);

/* Raises a slot's runtime, as scanned, to take in the slice that is still open. */
void task_reader_set_running(struct task_reader *reader, unsigned int slot, uint64_t runtime);

/* Gives a slot that was scanned the length of the wait that it is in. */
void task_reader_set_waiting(struct task_reader *reader, unsigned int slot, uint64_t waiting_ns);

/* Adds what is new in the slots that were scanned, and tells `work` of items in progress. */
void task_reader_emit(struct task_reader *reader, struct snapshot *snapshot,
		      struct work_reader *work);

void task_reader_release(struct task_reader *reader);
