/*
 * Writes a recording, with one gzip member for each interval. While the disk is full, members wait
 * in a backlog in memory. Those that do not fit are counted as lost.
 */
#pragma once

#include "data/events/events.h"
#include "model/source.h"

struct recorder;

struct recorder_options {
	const char *path;     /* NULL for standard output */
	const char *previous; /* new name for an existing recording; or NULL */
	bool force;	      /* an existing file may be replaced */
	bool live;	      /* the data cannot be read again, so wait if the disk is full */
	bool skips_rollups;   /* the file will be short, and their sum takes memory */
	uint64_t keep_ns;     /* 0 keeps everything */
	uint64_t keep_bytes;  /* with `keep_ns`, the cap on disk; or 0 */
	char *const *arguments;
	size_t nr_arguments;
};

/* Checks the path before measuring starts. Logs the cause if it returns false. */
bool recorder_may_write(const struct recorder_options *options);

/*
 * Logs the cause and returns NULL on failure. An existing file is replaced when the first interval
 * is written or, if the data is not live, at the end.
 */
struct recorder *recorder_open(const struct recorder_options *options, const struct origin *origin);

/* Returns the file's current path, which changes if the user moves it. The caller frees it. */
char *recorder_path(const struct recorder *recorder);

/* These three return 0 or a negative errno. */
int recorder_add_events(struct recorder *recorder, const struct events *events);
int recorder_add_window(struct recorder *recorder, const struct snapshot *window);

/* With `keep_bytes`, windows may be held to be merged with later ones. This writes them now. */
int recorder_flush(struct recorder *recorder);

bool recorder_holds_windows(const struct recorder *recorder);

/*
 * Without `finished`, readers report that the recording ends early. Logs the cause and returns a
 * negative errno if any write failed, except with EPIPE.
 */
int recorder_close(struct recorder *recorder, bool finished);
