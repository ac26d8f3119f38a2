/* Where a source's parcels go: into a recording, to a view, or both. */
#pragma once

#include "cmd/options/options.h"
#include "model/sum.h"

struct sink {
	struct options *options;
	struct query shown;	   /* what the view wants, which may be less than is recorded */
	struct recorder *recorder; /* or NULL */
	struct sum so_far;	   /* without -I, the windows before the last */
	bool peek;		   /* the result so far is wanted with the next window */
	int view_err;
	int recorder_err;

	/* For sink_describe_loss(). */
	_Atomic uint64_t written_wall_ns; /* all before it is out; 0 until the sink is open */
	_Atomic bool is_writing;
	_Atomic bool has_all;
};

/* Notes what the view wants, and widens the request to what a recording should hold. */
void sink_init(struct sink *sink, struct options *options);

/* Logs the cause and returns a negative errno on failure. */
int sink_open(struct sink *sink, const struct origin *origin);

/* Uses up the parcel. Returns false once a write has failed. */
bool sink_put(struct sink *sink, struct parcel parcel, bool last);

/* Logs and returns a negative errno if any write failed, but for a closed pipe. */
int sink_close(struct sink *sink, bool finished);

/* What would be left unwritten if the program ended now. For any thread; to be freed. */
char *sink_describe_loss(const struct sink *sink);
