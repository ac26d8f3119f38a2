/*
 * Opens the files of sampled code, and closes them again soon after their last use, so that they
 * keep no file system busy. It runs on the collector thread, and leaves all that may block to jobs.
 *
 * Before a file is closed, its frames so far are symbolized. Its object is then retired, and if
 * the file is sampled again it gets a new one.
 */
#pragma once

#include "shared/task_id.h"
#include "symbols/frame_resolver.h"
#include "symbols/query.h"

struct open_files {
	struct spaces *spaces;
	struct resolve_options options;
	uint64_t now_ns;       /* when the batch of stacks began */
	unsigned int timeouts; /* in this batch */
	uint64_t swept_ns;
	uint64_t *hung_devices; /* of each file whose job is stalled, as of the last sweep */
	size_t nr_hung;
	size_t count; /* of open files at the last sweep, and of those opened since */
};

/* Starts a batch of stacks. */
void open_files_begin(struct open_files *files);

/* The place of an address in a mapping, for a stack of `task` at that time. */
struct place open_files_place(struct open_files *files, struct space *space,
			      struct mapping *mapping, uint64_t address, const struct task_id *task,
			      uint64_t time_ns);

/* Notes that a frame was made of the place. */
void open_files_note_frame(struct place place);

/* Call it after a batch. No frame from before `symbolized_ns` is still to be symbolized. */
void open_files_sweep(struct open_files *files, uint64_t symbolized_ns);
void open_files_release(struct open_files *files);
