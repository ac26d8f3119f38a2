/* Builds a snapshot by hand, one thread at a time, for `kwork why` to explain. */
#pragma once

#include "unit.h"
#include "why/why.h"

#define SCENE_START_NS (100 * NS_PER_S)
#define SCENE_MS 5000

/* Only the members that a test cares about need be set. */
struct scene_thread {
	const char *name;
	int tid;
	int pid;      /* by default the tid */
	int start_ms; /* in the window; by default before it */
	int end_ms;   /* by default after it */
	int running_ms, interrupted_ms, stolen_ms, waiting_ms;
	const char *stack; /* where it runs; see scene_stack() */
	const char *affinity;
	const char *cmdline;
};

struct scene_sleep {
	int tid;
	int ms;
	const char *call;
	enum sleep_kind kind;
	int waker;	     /* a tid; with neither this nor a handler the sleep is open */
	const char *handler; /* a softirq */
	const char *stack;
	bool idle;
	enum sleep_resource resource;
	int count; /* by default 10 */
};

/* Five seconds on two idle CPUs, with everything measured. */
struct snapshot *scene_new(void);
void scene_thread(struct snapshot *scene, struct scene_thread thread);
void scene_sleep(struct snapshot *scene, struct scene_sleep sleep);

/* The culprit is a tid, or else a class and a name. */
void scene_blame(struct snapshot *scene, int victim, int ms, int culprit, enum row_class class,
		 const char *name);
void scene_cpu(struct snapshot *scene, int cpu, int task_ms, int softirq_ms);

/*
 * Frames are leaf first, with spaces between them. Each is NAME@FILE, or NAME in the program
 * itself. The files `libc`, `kernel` and `java` are short for the real ones, a file that ends in
 * .py is a script, and ^NAME stands between the frames of a waker and those of its sleeper.
 */
void scene_stack(struct snapshot *scene, struct stack keys, int tid, const char *frames,
		 struct count count);

/* Explains the pids in a list like "1-9", or with NULL the machine. */
struct why scene_explain(struct snapshot *scene, const char *pids, bool is_command);
