/* Adds what one window says of each task and handler to their series. */
#pragma once

#include "why/episodes/series.h"
#include "why/threads.h"

struct measuring {
	struct series_table table;
	struct open_state *open; /* the sleeps and runs that have outlasted a window */

	/* Of the window that is being added. */
	struct analysis analysis;
	uint64_t shift_ns; /* from its clock to that of the series */
};

/* The id of the subject that kept a thread off its CPU for longest; or 0. */
uint64_t measure_wait_culprit(const struct measuring *measuring, const struct thread *thread,
			      bool of_worst, enum cause_kind *cause);

/* The id of the subject that ended a sleep; or 0. */
uint64_t measure_waker(const struct measuring *measuring, const struct row *sleep);

/*
 * Starting up is unlike the rest of a program's life, so only its earlier starts can show what is
 * usual for that. The time is on the clock of the series.
 */
bool measure_is_startup(const struct measuring *measuring, const struct subject_series *subject,
			const struct thread *thread, uint64_t ns);

/* rates.c */
void rates_add_thread(struct measuring *measuring, struct subject_series *subject,
		      const struct thread *thread);
void rates_add_machine(struct measuring *measuring);

/* longest.c */
void longest_add_thread(struct measuring *measuring, struct subject_series *subject,
			struct thread *thread);
void longest_add_run(struct measuring *measuring, struct subject_series *subject,
		     const struct thread *thread, const struct trace_event *run);
/* When the thread's open sleep began; or 0 if that is not known. */
uint64_t longest_open_since(const struct measuring *measuring, const struct subject_series *subject,
			    const struct thread *thread);
void longest_add_handlers(struct measuring *measuring);

/* Adds the sleeps and runs that never ended, and forgets them. */
void longest_finish(struct measuring *measuring);
