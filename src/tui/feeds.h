/*
 * Runs sources on threads of their own, so that loading, symbols and files never delay a key.
 *
 * What a live source measures is fixed when it loads. So another need gets another source, which is
 * attached while the last still runs, and begins when that one's last window ends.
 */
#pragma once

#include "tui/screen.h"

#include <pthread.h>

/* Each but the first has the ledger too. */
enum need_kind {
	NEED_LEDGER,
	NEED_LATENCY,
	NEED_BLAME,
	NEED_PROFILE,
	NEED_DETAIL, /* of one task or one kind of work */
	NEED_KINDS,
};

struct need {
	enum need_kind kind;
	uint64_t subject; /* tells details apart */
};

struct delivery {
	struct snapshot *window; /* or else the message */
	struct need need;
	char *message;
};

struct feed;

struct feeds {
	const struct screen_options *options;
	struct origin origin;
	struct need asked; /* last; perhaps in vain */
	int fd;		   /* readable when there is news */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct feed *current;
	struct delivery *inbox;
	size_t count;
	size_t capacity;
	size_t threads;
	size_t vital_threads;
	bool ending;
	bool handed_over;
	struct feed_news {
		bool started; /* a source has, since the news was last taken */
		bool busy;    /* a source is being opened, or a file is being read */
		bool failed;  /* the last that was asked for has */
	} news;
};

/* Starts the first source, and waits for a file's first window. Logs the cause on failure. */
bool feeds_begin(struct feeds *feeds, const struct screen_options *options, struct need need);

/*
 * Does nothing while another is being opened, so ask again. A detail is of `subject`, which is
 * grouped by `by`.
 */
void feeds_want(struct feeds *feeds, struct need need, const struct row *subject, unsigned int by);
void feeds_cut(struct feeds *feeds);

/*
 * Runs a job on a thread. feeds_end() waits for it, and if it is `vital` for as long as it takes.
 * Logs the cause and returns false if no thread can be had.
 */
bool feeds_spawn(struct feeds *feeds, void *(*job)(void *), void *argument, bool vital);
void feeds_job_done(struct feeds *feeds, bool vital);

/* Hands over all that has come. The caller frees the array and what it holds. */
struct delivery *feeds_take(struct feeds *feeds, size_t *count, struct feed_news *news);

/* Detaches at once. */
void feeds_stop(struct feeds *feeds);

/* Returns false if some other thread is still busy after `patience_ns`. */
bool feeds_end(struct feeds *feeds, uint64_t patience_ns);
void feeds_release(struct feeds *feeds);
