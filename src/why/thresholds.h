/* Every threshold of `kwork why`. docs/why.md has the same table, and a test compares the two. */
#pragma once

enum {
	/* A delay is a finding if it has these shares of the window and of the busy time. */
	DELAY_MIN_PERCENT = 5,
	DELAY_MIN_OF_BUSY_PERCENT = 10,

	/* Or these, as in a light load. */
	LIGHT_DELAY_MIN_PERCENT = 2,
	LIGHT_DELAY_MIN_OF_BUSY_PERCENT = 50,

	SHORT_WAITS_MIN_PERCENT = 25, /* of the window, for waits with no culprit to count */
	CPU_MIN_PERCENT = 20,	      /* of the window, for computing to be a finding */
	LONG_RUN_MIN_PERCENT = 2,     /* of the window, for one run to make it one */
	CPU_YIELDS_TO_PERCENT = 33,   /* of computing, for a delay to be shown in its place */

	PLACE_MIN_PERCENT = 33, /* of the stacks, for a function to be the place */
	NEAREST_FRAMES = 8,	/* that say what a thread waits for */
	MIN_HANDOFFS = 5, /* among the stacks, for a mutex of goroutines to count as contended */

	MAIN_WAKERS_PERCENT = 80, /* of the wait, that the wakers of one step must have ended */
	WAKER_ACTIVITY_MIN_PERCENT = 25, /* of that wait, for what they did to explain it */
	NEIGHBOUR_MIN_PERCENT = 10,	 /* of the window, for another user of a disk to be named */
	MANY_PROCESSES = 5,		 /* for their parent to be named, or their sleeps pooled */

	STAGE_MIN_PERCENT = 20,	 /* of the elapsed time, for a process to stand alone */
	ALONE_PERCENT = 75,	 /* of a moment, for a thread to be alone in it */
	AFTER_TAIL_PERCENT = 20, /* of the elapsed time, that may follow a serial tail */

	IDLE_CPU_MIN_PERCENT = 50,
	FULL_CPU_MIN_PERCENT = 90,
	STORM_MIN_PERCENT = 20, /* of one CPU */

	/* Episodes. */
	EPISODE_MIN_MS = 50,
	BURST_MIN_PERCENT = 10,		/* of a window, for the sum of many waits or sleeps */
	MACHINE_BURST_MIN_PERCENT = 50, /* the same, for all tasks together */
	UNUSUAL_FACTOR = 4,		/* sizes within this factor are similar */
	BASELINE_MIN_PERCENT = 25,	/* of the other windows, for a size to be usual */
	MIN_BASELINE_WINDOWS = 3,	/* that show what is usual */
	MIN_PERIODS = 6,		/* for a size to be periodic */
	PERIODIC_MIN_PERCENT = 50,	/* of a life, that those must cover */
	EPISODE_GAP_MS = 900,		/* within one episode; less than the usual window */
	STARTUP_MS = 1000,
	CONTEXT_S = 120,	     /* that is read on each side of a shorter part of a file */
	EVENT_LOOP_MIN_PERCENT = 50, /* of a thread's windows, in which it wakes in a poll */
};

#define REACHES(part, NAME, whole) ((double)(part)*100 >= (double)(whole)*NAME##_PERCENT)
