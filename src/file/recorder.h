/*
 * Writes a recording: a gzip member for each interval. While the disk is full the members wait in
 * memory, and what does not fit there is counted as lost.
 */
#pragma once

#include "data/events/events.h"
#include "model/source.h"

struct recorder;

struct recorder_options {
	const char *path;     /* NULL for standard output */
	const char *previous; /* the name that an existing recording gets beside it; or NULL */
	bool force;	      /* an existing file may be replaced */
	bool live;	      /* the data cannot be had again, so a full disk is waited out */
	uint64_t keep_ns;     /* 0 keeps everything */
	char *const *arguments;
	size_t nr_arguments;
};

/* Whether the path may be written, to be known before measuring. Logs why not. */
bool recorder_may_write(const struct recorder_options *options);

/*
 * Logs the cause and returns NULL on failure. An existing file is replaced with the first interval,
 * or for data that is not live at the end.
 */
struct recorder *recorder_open(const struct recorder_options *options, const struct origin *origin);

/* Where it is now, which changes if the file is moved. To be freed. */
char *recorder_path(const struct recorder *recorder);

/* These two return 0 or a negative errno. */
int recorder_add_events(struct recorder *recorder, const struct events *events);
int recorder_add_window(struct recorder *recorder, const struct snapshot *window);

/*
 * A recording that is not `finished` reads as one that ends early. Logs the cause and returns a
 * negative errno if any write failed, but for a closed pipe.
 */
int recorder_close(struct recorder *recorder, bool finished);
