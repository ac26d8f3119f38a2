/* The recorded machine's threads, mappings and cgroups, as of the last record applied. */
#pragma once

#include "model/task.h"
#include "perfdata/stream.h"
#include "symbols/kernel.h"
#include "symbols/spaces.h"
#include "symbols/unwind/dump.h"
#include "util/hash.h"

/* An immutable copy of an address space's mappings, which other threads may read. */
struct layout {
	atomic_size_t refcount;
	uint64_t batch; /* the last profiler batch that took a reference */
	struct object *jit;
	bool has_jitdump; /* which has been read */
	struct space space;
};

struct process {
	UT_hash_handle hh;
	int pid;
	const char *name;
	const char *ancestors; /* if they are kept */
	int ppid;
	uint64_t start_ns; /* 0 if it started before the recording */
	size_t nr_threads;
	bool in_kernel;
	bool has_own_name;
	struct layout *layout; /* a cache; NULL after the mappings change */
};

struct thread {
	UT_hash_handle hh;
	struct task_id id; /* without the process's part; see thread_task_id() */
	struct process *process;
	const char *comm;
	bool exited;
	bool gone; /* had exited by the last sweep; the next sweep frees it */
};

static inline struct task_id thread_task_id(const struct thread *thread)
{
	struct task_id id = thread->id;

	id.pid = thread->process->pid;
	id.process_start_ns = thread->process->start_ns;
	return id;
}

/* Sets the ids of a thread, and what is known of its process. */
static inline void thread_describe(const struct thread *thread, struct task *task)
{
	task->id = thread_task_id(thread);
	task->process = thread->process->name;
	task->ppid = thread->process->ppid;
	task->ancestors = thread->process->ancestors;
}

struct perf_sideband {
	struct thread *threads;
	struct process *processes;
	struct process kernel_space;
	struct cgroup_name *cgroups;
	struct spaces spaces;
	struct names names;
	size_t exits;	       /* since the last sweep */
	bool by_frame_pointer; /* user stacks were walked so */
	bool keeps_ancestors;
	bool keeps_exited; /* samples at the end of the file may be of any thread */

	struct recorded files;
	struct dump_tables dump_tables;
	struct kernel kernel;
};

void perf_sideband_init(struct perf_sideband *sideband, const struct symbol_paths *paths);

/* The first records are applied before the query is known, so ancestors are kept until this. */
void perf_sideband_drop_ancestors(struct perf_sideband *sideband);

/*
 * Ignores other types of record. Returns the thread that the record renames, or NULL. `*is_new`
 * says whether that was by a fork or an exec.
 */
const struct thread *perf_sideband_apply(struct perf_sideband *sideband,
					 const struct record *record, uint64_t time, bool *is_new);
/* Returns NULL for an unknown thread. The result is valid until the next record is applied. */
struct thread *perf_sideband_find(const struct perf_sideband *sideband, int tid);

/* Like perf_sideband_find(), but adds an unknown thread. */
struct thread *perf_sideband_thread(struct perf_sideband *sideband, int pid, int tid);

/* For a process or `kernel_space`. Take a reference to use the layout after the next record. */
struct layout *perf_sideband_layout(struct perf_sideband *sideband, struct process *process);
void layout_put(struct layout *layout);

/* Returns the cgroup's path, or NULL. */
const char *perf_sideband_cgroup(const struct perf_sideband *sideband, uint64_t id);
void perf_sideband_release(struct perf_sideband *sideband);
