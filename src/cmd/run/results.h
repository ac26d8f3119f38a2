/* Where a command's results go: into a recording, to a view, or both. */
#pragma once

#include "cmd/options/options.h"
#include "model/sum.h"

struct results {
	struct options *options;
	struct query shown;	   /* the view's query; a recording may need more */
	struct recorder *recorder; /* or NULL */
	struct triggers *triggers; /* or NULL */
	struct sum so_far;	   /* without -I, the sum of the windows so far */
	bool peek;		   /* SIGUSR1 came: print that sum after the next window */
	bool noted_left_out;
	int view_err;
	int recorder_err;

	/* For results_describe_loss(). */
	_Atomic uint64_t written_wall_ns; /* output is complete up to here; 0 until opened */
	_Atomic bool is_writing;
	_Atomic bool is_complete;
};

/* Saves the view's query, and widens the options' query to what a recording needs. */
void results_init(struct results *results, struct options *options);

/* Logs the cause and returns a negative errno on failure. */
int results_open(struct results *results, const struct origin *origin);

/* Takes over the window or the batch. Returns false once a write has failed. */
bool results_put(struct results *results, struct snapshot *snapshot, enum source_status status);

/* Logs and returns a negative errno if any write failed, except with EPIPE. */
int results_close(struct results *results, bool finished);

/* Describes what an exit now would leave unwritten. Thread-safe; the caller frees the text. */
char *results_describe_loss(const struct results *results);
