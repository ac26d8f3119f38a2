/*
 * Turns the stacks that the BPF programs capture into frames, for any number of collectors.
 *
 * The service has the one sideband (the kernel's records of mmap, exec, fork and exit) and the
 * unwinder. Collectors lag behind the kernel by different times, and each needs the mappings as
 * they were at its own stacks. So each has a reader, which applies the records at its own pace.
 */
#pragma once

#include "live/stacks/namer.h"
#include "live/stacks/open_files.h"
#include "live/stacks/perf_rings.h"
#include "live/tables/reorder.h"
#include "symbols/frame_resolver.h"
#include "util/hash.h"

/* Both parts of a stack, a marker after each, and room for inlined methods. */
#define MAX_STACK_WORDS (2 * KW_STACK_DEPTH + 2)
#define MAX_STACK_FRAMES (3 * MAX_STACK_WORDS)

struct stack_service {
	const struct probes *probes;
	const struct query *query;
	struct unwinder *unwinder; /* or NULL */
	struct namer *namer;	   /* or NULL */
	struct perf_rings rings;   /* opened with the first reader */
	struct stack_reader *readers;
	uint64_t lost_records;
	uint64_t throttles;
	uint64_t unnamed; /* samples with a site that could not be named */
};

struct stack_reader {
	struct stack_service *service;
	struct stack_reader *next;
	struct reorder records; /* not yet applied to `spaces` */
	struct spaces spaces;
	struct open_files files;
	struct cached_frame *cache;
	struct cached_site *sites; /* of this batch */
	bool needs_rescan;	   /* records were lost, so /proc must be read again */
	uint64_t full_sweep_ns;
	uint64_t evicted_ns;

	/* Set by the symbolizing thread: no frame from before this still points to an object. */
	_Atomic uint64_t symbolized_ns;
};

/* A stack as a BPF program captured it. Each part is leaf first. */
struct raw_stack {
	const __u64 *kernel;
	const __u64 *user;
	size_t nr_kernel;
	size_t nr_user;
	size_t max_depth; /* a part of this depth is marked as truncated; or 0 */
	struct task_id task;
	uint64_t time_ns;
	uint64_t samples;
};

/* Borrows the record's frames. */
static inline struct raw_stack raw_stack_of(const struct kw_stack *counted)
{
	return (struct raw_stack){ .kernel = counted->frames,
				   .user = counted->frames + counted->key.kernel_frames,
				   .nr_kernel = counted->key.kernel_frames,
				   .nr_user = counted->key.user_frames,
				   .task = counted->key.id,
				   .time_ns = counted->first_ns,
				   .samples = MAX(counted->samples, 1) };
}

/* A kernel frame has its name. A user frame is left for symbols/symbolize.h. */
struct cached_frame {
	UT_hash_handle hh;
	struct place place;
	struct frame frame;
	char *text;	/* holds a kernel frame's strings */
	uint32_t index; /* for the reader's collector to use; 0 at first */
};

/*
 * On failure, each open logs the cause and returns a negative errno; close even so. `options` are
 * those with which the reader's frames will be symbolized.
 */
int stack_service_open(struct stack_service *service, const struct probes *probes,
		       const struct query *query);
int stack_reader_open(struct stack_reader *reader, struct stack_service *service,
		      struct resolve_options options);
void stack_reader_close(struct stack_reader *reader);
void stack_service_close(struct stack_service *service);

/* Reopens the rings if a CPU has come or gone, or if `force`. Call it before a batch. */
void stack_service_follow_cpus(struct stack_service *service, bool force);

/* Readable when samples should be drained early; or -1. */
int stack_service_fd(const struct stack_service *service);

void stack_service_take_losses(struct stack_service *service, struct snapshot *window);

/* These surround a batch of stacks in order of time. No later batch precedes `until_ns`. */
void stack_reader_begin(struct stack_reader *reader);
void stack_reader_end(struct stack_reader *reader, uint64_t until_ns);

/* Applies the records up to a time. */
void stack_reader_advance(struct stack_reader *reader, uint64_t to_ns);

/* In frames.c. Returns the depth, which is at least 1. Frames last until the batch ends. */
size_t stack_reader_frames(struct stack_reader *reader, const struct raw_stack *stack,
			   struct cached_frame *frames[MAX_STACK_FRAMES]);

/* A word of a user stack, without the tag of a runtime's file. */
uint64_t stack_reader_address(const struct stack_reader *reader, uint64_t word);

/* Call it before the frames so far are handed over to be symbolized. */
void stack_reader_clear_cache(struct stack_reader *reader);

/* Clears only the frames of sites, whose strings are the namer's. */
void stack_reader_clear_sites(struct stack_reader *reader);
