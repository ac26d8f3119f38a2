/* Gathers what the sections of a snapshot know of each thread. */
#pragma once

#include "data/blame/blame.h"
#include "why/frames.h"
#include "why/why.h"

/* Some of one thread's time that has one kind, one stack and, for a wait, one culprit. */
struct activity {
	struct thread *thread;
	uint64_t ns;
	enum cause_kind kind;
	enum lock_kind lock;
	enum budget_part part;
	bool inferred;
	bool is_internal; /* a sleep that another thread of the target ended */

	const struct stack *stack;
	struct path place;

	const struct row *culprit;
	const struct row *const
		*sleeps; /* it is a part of these rows, which have one call and kind */
	size_t nr_sleeps;
	double share_of_sleeps;
};

struct activities {
	struct activity *at;
	size_t count;
};

struct thread {
	const struct row *row;
	const struct victim *victim; /* or NULL */
	const struct row **sleeps;
	size_t nr_sleeps;
	const struct stack *const *stacks;
	size_t nr_stacks;
	const struct trace_event *longest_run; /* or NULL */
	bool is_target;

	bool is_split;
	struct activities activities; /* see thread_activities() */
	uint64_t alone_ns;	      /* see elapsed.h */
	uint64_t end_ns;
};

struct analysis {
	const struct snapshot *snapshot;
	uint64_t length_ns;
	struct frames frames;
	struct thread *threads; /* in order of host, tid and age */
	size_t nr_threads;
	const struct stack **stacks; /* in the same order */
	bool has_target;
};

#define for_each_thread(each, analysis)                                                            \
	array_for_each(each, (analysis)->threads, (analysis)->nr_threads)
#define for_each_activity(each, list) array_for_each(each, (list)->at, (list)->count)
#define scoped_activities __attribute__((cleanup(activities_release))) struct activities

void analysis_init(struct analysis *analysis, const struct snapshot *snapshot,
		   const struct why_request *request);
void analysis_release(struct analysis *analysis);

/* Of the rows that have this id, the last that has the name, or else the last. NULL if none. */
struct thread *thread_find(const struct analysis *analysis, const char *host, int tid,
			   const char *name);

/* NULL unless a known task ended the sleep. */
struct thread *thread_of_waker(const struct analysis *analysis, const struct row *sleep);

/* In its own unit if the task was running, and otherwise in nanoseconds. */
uint64_t stack_weight(const struct profile *profile, const struct stack *stack);

/* The frame of its place, or NULL. */
const struct frame *activity_place(const struct analysis *analysis,
				   const struct activity *activity);

uint64_t activities_sum(const struct activities *list);

/* Copies those for which `wanted` is true to the end of `into`. */
void activities_select(struct activities *into, const struct activities *from,
		       bool (*wanted)(const struct activity *, const void *), const void *context);
void activities_release(struct activities *list);
