/*
 * The tracks of one host: their ids and names, and their lanes. A reader drops a slice that partly
 * overlaps another on its track, so such a slice goes on a further lane, a track of the same name.
 */
#pragma once

#include "model/row.h"
#include "util/hash.h"
#include "view/events/trace/axis.h"
#include "view/events/trace/writer.h"

/* The tracks that are no thread's, in the order of their ids. The classes of work follow. */
enum track_kind {
	TRACK_LOSSES, /* the windows that have any */
	TRACK_GAPS,   /* among the trace events */
	TRACK_TIME_SLICES,
	TRACK_WORK,
};

/* The processes that hold those tracks, and the counters. */
enum track_group {
	GROUP_CPUS,
	GROUP_SPLITS,
	GROUPS,
};

/* An arrow that has left the waker, and has not yet reached a slice of the thread. */
struct arrow {
	uint64_t flow; /* 0 for none */
	uint64_t woken_ns;
	uint64_t due_ns; /* when the thread's next slice must start, for none to be missing */
};

struct lane {
	uint32_t tid;
	uint64_t end_ns;       /* of its latest slice */
	uint64_t outer_end_ns; /* the same, without those that a run may contain */
};

struct track {
	UT_hash_handle hh;
	struct track_key {
		uint64_t start_ns; /* only of a thread that has no id */
		int id;		   /* of the thread or the CPU */
		int kind;
	} key;
	struct track_id id; /* of the first lane */
	char *name;
	char *process;
	struct lane *lanes;
	size_t nr_lanes;
	struct arrow arrow;
};

struct tracks {
	struct trace_writer *writer;
	const char *host;  /* to begin the names of processes; or NULL */
	uint32_t first_id; /* added to every pid and tid */
	uint32_t spare_ids;
	bool has_group[GROUPS];
	struct track *of_cpus;
	struct track *of_threads;
};

/* A thread's run contains the waits after each preemption, which arrive before it. */
enum nesting {
	NESTS_NEVER,
	NESTS_INSIDE,
	NESTS_AROUND,
};

/* Each host has its own range of ids. */
struct tracks tracks_of_host(struct trace_writer *writer, size_t index, const char *host);

/* These three name the track in the output when it is new. `cpu` may be NO_ID. */
struct track_id tracks_group(struct tracks *tracks, enum track_group group);
struct track *tracks_cpu(struct tracks *tracks, enum track_kind kind, int cpu);
struct track *tracks_thread(struct tracks *tracks, const struct task *task, const char *comm);

static inline enum track_kind track_kind_of_work(enum row_class class)
{
	return TRACK_WORK + class - CLASS_IRQ;
}

/*
 * Returns the first lane that has room for a slice, whose start may move by a few nanoseconds for
 * that. Slices must come in the order of their ends.
 */
struct track_id tracks_lane(struct tracks *tracks, struct track *track, struct axis_range *range,
			    enum nesting nesting);

/* A thread that is seen again gets the same id, and is named again. */
void tracks_forget_threads(struct tracks *tracks);
void tracks_release(struct tracks *tracks);
