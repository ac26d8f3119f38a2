/* Sampled stacks. Each distinct frame and each distinct stack is held once. */
#pragma once

#include "model/filter.h"
#include "model/perf_event.h"

struct count {
	uint64_t samples;
	uint64_t period;
};

/* A key that was not kept is NULL, NO_ID or 0. */
struct stack {
	const char *comm;
	const char *host;    /* only where several are merged */
	const char *context; /* "task", "idle", or CLASS:NAME */
	const char *call;    /* this, `kind` and `resource` are a sleep's, if sleeps are summed */
	struct task task;
	int cpu;
	uint8_t class; /* of the context; CLASS_NONE for idle */
	uint8_t state;
	uint8_t kind; /* SLEEP_NONE if the sleep was still open */
	uint8_t resource;
	uint32_t depth; /* at least 1 */

	const uint32_t *frames; /* leaf first */
	struct count *counts;	/* for each event */
};

struct profile {
	struct perf_events events;
	unsigned int keys; /* the dimensions that keep stacks apart, besides comm and frames */
	bool chains;	   /* if not, a stack is only its leaf */

	const struct frame **frames;
	size_t nr_frames;
	struct frame_entry *frame_index;

	const struct stack **stacks;
	size_t nr_stacks;
	size_t stack_bytes;
	uint64_t *stack_index; /* open addressing; bits 32-63: hash, bits 0-31: 1 + position */
	size_t index_size;

	struct names names;
};

/* Returns an empty profile with the events and keys of `model`. */
struct profile *profile_like(const struct profile *model);
void profile_free(struct profile *profile);

/* A stack with no keys. */
struct stack stack_blank(void);

/* The name of the task or the work that a stack ran as, without its class. */
const char *stack_owner(const struct stack *stack);

/* An overflow stack may hold any task and any code, so it passes every filter. */
bool stack_is_overflow(const struct stack *stack);

/* Copies the strings. Returns the frame's index. */
uint32_t profile_add_frame(struct profile *profile, const struct frame *frame);

/* The same, for a frame that is only a name in brackets. */
uint32_t profile_add_marker(struct profile *profile, const char *name);

/* Copies the keys and frames, and returns the counts of that stack, to be added to. */
struct count *profile_add_stack(struct profile *profile, const struct stack *stack);

/* Adds one count for each event. */
void counts_add(struct count *into, const struct count *from, size_t nr_events);

/* Both must have the same events. */
void profile_merge(struct profile *into, const struct profile *from);

/* Returns a copy. `adapt` may change a stack's keys or depth, or return false to drop it. */
struct profile *profile_select(const struct profile *profile,
			       bool (*adapt)(struct stack *, const void *), const void *context);

/* Like profile_select(), but in place, so it never holds two copies. Stacks keep their order. */
void profile_adapt(struct profile **profile, bool (*adapt)(struct stack *, const void *),
		   const void *context);

/* The same into a profile with no more events, for which `adapt` sets the counts. Frees `from`. */
void profile_adapt_into(struct profile *into, struct profile *from,
			bool (*adapt)(struct stack *, const void *), const void *context);

/*
 * Moves the stacks to another profile, and frees `from`. `convert` points each stack at frame
 * indexes of `into`, which must stay valid until its next call, or returns false to drop the stack.
 */
void profile_convert(struct profile *into, struct profile *from,
		     bool (*convert)(struct stack *, void *), void *context);

/* Sorts with qsort_r(). That breaks the index, so call profile_adapt() before adding a stack. */
void profile_order_stacks(struct profile *profile,
			  int (*compare)(const void *, const void *, void *), void *context);

/* An estimate of the profile's memory, and how many of its first stacks fit in `bytes`. */
size_t profile_bytes(const struct profile *profile);
size_t profile_stacks_within(const struct profile *profile, size_t bytes);

/* Replaces the profile with one whose order depends only on what it holds. */
void profile_sort(struct profile **profile);

/* Sets the host of each stack that has none. */
void profile_mark_with_host(struct profile **profile, const char *host);

/* The share of the first event's samples whose stacks do not end in a marker like [truncated]. */
double profile_whole_percent(const struct profile *profile);

/* Whether the filter has a name or a container. A source tests the other keys itself. */
static inline bool profile_needs_filter(const struct filter *filter)
{
	return filter->name || filter_picks_containers(filter);
}

/* Drops the stacks that those do not match. */
void profile_filter(struct profile **profile, const struct filter *filter);
bool stack_has_name(const struct stack *stack, const struct filter *filter);

/* See snapshot_evict(). Frames get new indexes. Returns how many samples lost something. */
uint64_t profile_evict(struct profile **profile, size_t max_bytes);

/* The same, but it leaves no room to grow. */
uint64_t profile_evict_to(struct profile **profile, size_t target_bytes);

struct count profile_total(const struct profile *profile, size_t event);
uint32_t profile_max_depth(const struct profile *profile);

static inline struct keys stack_keys(const struct stack *stack, const struct frame *frame)
{
	return (struct keys){ stack->comm,  stack->host, stack->context, stack->cpu,
			      &stack->task, frame,	 stack->state };
}

static inline const struct frame *stack_frame(const struct profile *profile,
					      const struct stack *stack, size_t from_leaf)
{
	return profile->frames[stack->frames[from_leaf]];
}
