/* Writes a recording: a gzip member for each interval, each on the disk before the next begins. */
#pragma once

#include "model/source.h"

struct recorder;

struct recorder_options {
	const char *path; /* NULL for standard output */
	bool force;	  /* an existing file may be replaced */
	uint64_t keep_ns; /* 0 keeps everything */
	char *const *arguments;
};

/* Whether the path may be written, to be known before measuring. Logs why not. */
bool recorder_may_write(const struct recorder_options *options);

/* Writes the header. Logs the cause and returns NULL on failure. */
struct recorder *recorder_open(const struct recorder_options *options, const struct origin *origin);

/* These three return 0 or a negative errno. */
int recorder_add_singles(struct recorder *recorder, const struct singles *singles);
int recorder_add_window(struct recorder *recorder, const struct snapshot *window);

/* A recording that is not `finished` reads as one that ends early. */
int recorder_close(struct recorder *recorder, bool finished);
