/*
 * Runs sources on threads of their own, so that loading, symbolizing and reading never block the
 * caller, and hands over from one live source to the next.
 *
 * What a live source measures is fixed when it loads, so another query needs another source. The
 * new one is attached while the old one still runs, and starts when the old one's last window ends.
 */
#pragma once

#include "model/source.h"
#include "util/queue.h"

/* It comes back with each window, so that the caller knows which query the window answers. */
struct feed_tag {
	unsigned int kind;
	uint64_t subject;
};

/* A query that owns its filter. It points into itself, so it must not be copied. */
struct feed_query {
	struct query query;
	struct filter filter;
	struct id_range target;
	struct names names; /* of the target */
	struct feed_tag tag;
};

struct feed_item {
	struct snapshot *window; /* or else a message that was logged */
	struct feed_tag tag;
	char *message;
};

struct feed_state {
	bool started; /* a source has started since the state was last taken */
	bool busy;    /* a source is being opened, or a file is being read */
	bool failed;  /* the last source that was asked for has failed */
};

struct feeds_options {
	/* It may be called on any thread, and logs the cause if it fails. */
	struct source *(*open)(const struct query *query, void *context);
	void *context;
	const struct filter *filter; /* applied to every window, unless its query follows wakers */
	bool of_files;
};

struct feeds {
	struct feeds_options options;
	struct origin origin;
	struct queue items; /* its descriptor is also readable when the state has changed */

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t changed;
	struct feed *current;
	struct feed_state state;
	size_t threads;
	size_t vital_threads;
	bool ending;
	bool handed_over;
};

/*
 * Starts the first source, and waits for a file's first window. It takes over the query, which is
 * on the heap. Logs the cause and returns false on failure.
 */
bool feeds_begin(struct feeds *feeds, struct feeds_options options, struct feed_query *query);

/* Returns false while another source is being opened. After true, call feeds_switch(). */
bool feeds_reserve(struct feeds *feeds);
void feeds_switch(struct feeds *feeds, struct feed_query *query);

void feeds_end_window(struct feeds *feeds);

/*
 * Runs a job on a thread. feeds_end() waits for it, and if it is `vital` for as long as it takes.
 * Logs the cause and returns false if no thread can be started.
 */
bool feeds_spawn(struct feeds *feeds, void *(*job)(void *), void *argument, bool vital);
void feeds_job_done(struct feeds *feeds, bool vital);

/* Returns all items so far, and the state. The caller frees the array and its contents. */
struct feed_item *feeds_take(struct feeds *feeds, size_t *count, struct feed_state *state);

/* Detaches at once. */
void feeds_stop(struct feeds *feeds);

/* Returns false if some other thread is still busy after `timeout_ns`. */
bool feeds_end(struct feeds *feeds, uint64_t timeout_ns);

void feeds_release(struct feeds *feeds);
