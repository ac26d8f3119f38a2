/* The recorded machine's threads, mappings and cgroups, as they stand after the records so far. */
#pragma once

#include "perfdata/stream.h"
#include "symbols/kernel.h"
#include "symbols/spaces.h"
#include "util/hash.h"

/* A space's mappings at one time. It never changes, so other threads may read it. */
struct layout {
	atomic_size_t refcount;
	uint64_t batch; /* the last to hold it */
	struct object *jit;
	struct space space;
};

struct process {
	UT_hash_handle hh;
	int pid;
	const char *name;
	uint64_t start_ns; /* 0 if that was before the file's */
	size_t nr_threads;
	bool in_kernel;
	struct layout *layout; /* until it is next needed, NULL after a change */
};

struct thread {
	UT_hash_handle hh;
	struct task_id id; /* without the process's part; see thread_task_id() */
	struct process *process;
	const char *comm;
	bool exited;
	bool gone; /* it had exited by the last sweep */
};

static inline struct task_id thread_task_id(const struct thread *thread)
{
	struct task_id id = thread->id;

	id.pid = thread->process->pid;
	id.process_start_ns = thread->process->start_ns;
	return id;
}

enum thread_change {
	THREAD_UNCHANGED,
	THREAD_BEGUN,
	THREAD_EXECED,
	THREAD_RENAMED,
};

struct cgroup_name;

struct sideband {
	struct thread *threads;
	struct process *processes;
	struct process kernel_space;
	struct cgroup_name *cgroups;
	struct spaces spaces;
	struct names names;
	size_t exits; /* since the last sweep */

	struct recorded files;
	struct kernel kernel;
};

void sideband_init(struct sideband *sideband, const struct symbol_paths *places);

/* Passes over records that are not of these things. Sets `*thread` if it returns a change. */
enum thread_change sideband_apply(struct sideband *sideband, const struct record *record,
				  uint64_t time, const struct thread **thread);

/* Or NULL. It lasts until the next record is applied. */
struct thread *sideband_find(const struct sideband *sideband, int tid);

/* The same, but it adds one that is not known. */
struct thread *sideband_thread(struct sideband *sideband, int pid, int tid);

/* Of a process, or of `kernel_space`. Hold it to use it beyond the next record. */
struct layout *sideband_layout(struct sideband *sideband, struct process *process);
void layout_put(struct layout *layout);

/* Or NULL. */
const char *sideband_cgroup(const struct sideband *sideband, uint64_t id);
void sideband_release(struct sideband *sideband);
