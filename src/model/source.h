/* The interface of everything that produces snapshots. src/driver/ runs a source into a sink. */
#pragma once

#include "model/query.h"
#include "model/snapshot.h"
#include "util/span.h"
#include "util/units.h"

#include <stdio.h>
#include <string.h>

#define ORIGIN_TEXT_SIZE 256
#define ORIGIN_COMMAND_SIZE 1024

/* What only some files say about themselves, for --header. */
struct origin_details {
	char perf_version[ORIGIN_TEXT_SIZE];
	char kwork_version[ORIGIN_TEXT_SIZE];
	char arch[ORIGIN_TEXT_SIZE];
	char cpu_model[ORIGIN_TEXT_SIZE];
	char command[ORIGIN_COMMAND_SIZE]; /* that made the file; cut if it is longer */
	uint64_t memory_kib;
	char trigger[ORIGIN_TEXT_SIZE];	 /* the condition or the signal for which it was saved */
	char saved_as[ORIGIN_TEXT_SIZE]; /* the name that the file got then */
};

/* Adds a word to the command. */
static inline void origin_add_argument(struct origin_details *details, const char *word)
{
	size_t length = strlen(details->command);

	snprintf(details->command + length, sizeof(details->command) - length, "%s%s",
		 length ? " " : "", word);
}

/* Where a source's data is from. Of several files, it describes the earliest. */
struct origin {
	char host[ORIGIN_TEXT_SIZE]; /* texts are empty and numbers 0 where they are not known */
	char kernel[ORIGIN_TEXT_SIZE];
	unsigned int cpus;
	uint64_t wall_ns; /* when the data begins */
	struct measured measured;
	struct origin_details details;
	bool several_hosts;
	bool from_perf;
	bool whole_run; /* the data covers one whole run of a command */
};

/* The name of the command of a whole run, with which a recording's own command ends; or NULL. */
static inline const char *origin_recorded_command(const struct origin *origin)
{
	const char *space = strrchr(origin->details.command, ' ');

	return origin->whole_run && !origin->from_perf && space ? basename(space + 1) : NULL;
}

enum source_status {
	SOURCE_WAIT,   /* nothing yet: poll the descriptor */
	SOURCE_BATCH,  /* of a streamed section */
	SOURCE_WINDOW, /* more will follow */
	SOURCE_LAST,   /* the last window */
	SOURCE_FAILED, /* the cause is logged */
};

struct source {
	int fd;		      /* readable when next() may have something; -1 if that never waits */
	struct origin origin; /* complete after start() */

	/* Begins the first window. Logs the cause and returns a negative errno on failure. */
	int (*start)(struct source *source);

	/*
	 * Sets `*snapshot` to the next window or batch, which the caller frees, or else to NULL.
	 * Windows come in order of time, and each follows the batches of its own time.
	 */
	enum source_status (*next)(struct source *source, struct snapshot **snapshot);

	/* Ends the present window now. With `last`, no other follows. NULL for a file. */
	void (*end_window)(struct source *source, bool last);

	void (*close)(struct source *source);
};
