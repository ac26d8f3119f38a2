/* Where a command's results go: into a recording, to a view, or both. */
#pragma once

#include "cmd/options/options.h"
#include "model/sum.h"

struct results {
	struct options *options;
	struct query shown;	   /* what the view wants, which may be less than is recorded */
	struct recorder *recorder; /* or NULL */
	struct sum so_far;	   /* without -I, the windows before the last */
	bool peek;		   /* the result so far is wanted with the next window */
	int view_err;
	int recorder_err;

	/* For results_describe_loss(). */
	_Atomic uint64_t written_wall_ns; /* all before it is out; 0 until the sink is open */
	_Atomic bool is_writing;
	_Atomic bool has_all;
};

/* Notes what the view wants, and widens the request to what a recording should hold. */
void results_init(struct results *results, struct options *options);

/* Logs the cause and returns a negative errno on failure. */
int results_open(struct results *results, const struct origin *origin);

/* Takes over the window or the batch. Returns false once a write has failed. */
bool results_put(struct results *results, struct snapshot *snapshot, enum source_status status);

/* Logs and returns a negative errno if any write failed, but for a closed pipe. */
int results_close(struct results *results, bool finished);

/* What would be left unwritten if the program ended now. For any thread; to be freed. */
char *results_describe_loss(const struct results *results);
