#include "perfdata/sideband.h"

#include "model/ancestors.h"
#include "symbols/jit/jit.h"
#include "symbols/records.h"
#include "util/text.h"

#define EXITS_TO_SWEEP 4096
#define KERNEL_THREADS_PARENT 2

/* More than any record's fixed part, so that a short one reads as zeros. */
#define RECORD_PADDING 128

struct cgroup_name {
	UT_hash_handle hh;
	uint64_t id;
	const char *path;
};

static void open_object(struct object *object, void *files)
{
	recorded_open_object(files, object);
}

void perf_sideband_init(struct perf_sideband *sideband, const struct symbol_paths *paths)
{
	sideband->kernel_space.pid = KERNEL_PID;
	sideband->files.paths = paths;
	sideband->keeps_ancestors = true;
	sideband->dump_tables = (struct dump_tables){ open_object, &sideband->files,
						      PTHREAD_MUTEX_INITIALIZER, NULL };
	sideband->kernel.recorded = &sideband->files;
}

void layout_put(struct layout *layout)
{
	if (layout && !--layout->refcount) {
		free(layout->space.mappings);
		free(layout);
	}
}

void perf_sideband_drop_ancestors(struct perf_sideband *sideband)
{
	sideband->keeps_ancestors = false;
	hash_for_each(process, sideband->processes)
		process->ancestors = NULL;
}

static void invalidate_layout(struct process *process)
{
	layout_put(process->layout);
	process->layout = NULL;
}

/* A perf map has no times, so it is read only when the frames are symbolized. */
static bool read_jitdump(struct perf_sideband *sideband, const struct space *space)
{
	const char *path = space_jitdump(space);

	if (!path)
		return false;
	recorded_open_object(&sideband->files, space->jit);
	if (jit_set_dump(space->jit->jit, path) && !job_is_busy(&space->jit->job))
		jit_refresh(space->jit->jit);
	return true;
}

struct layout *perf_sideband_layout(struct perf_sideband *sideband, struct process *process)
{
	struct space *space;
	struct layout *layout;

	if (process->layout)
		return process->layout;
	space = spaces_get(&sideband->spaces, process->pid);
	layout = process->layout = mem_alloc(1, sizeof(*layout));
	layout->refcount = 1;
	layout->space.count = space->count;
	layout->space.mappings = mem_alloc(space->count, sizeof(*space->mappings));
	for (size_t i = 0; i < space->count; i++) {
		layout->space.mappings[i] = space->mappings[i];
		if (!space->mappings[i].object)
			layout->jit = spaces_jit(&sideband->spaces, space, process->start_ns);
	}
	layout->has_jitdump = layout->jit && read_jitdump(sideband, space);
	return layout;
}

static void process_free(struct process *process)
{
	invalidate_layout(process);
	free(process);
}

static void leave_process(struct perf_sideband *sideband, struct process *process)
{
	if (--process->nr_threads)
		return;
	spaces_drop(&sideband->spaces, process->pid);
	hash_delete(sideband->processes, process, process_free);
}

struct thread *perf_sideband_find(const struct perf_sideband *sideband, int tid)
{
	return hash_find(sideband->threads, &tid, sizeof(tid));
}

static void join_process(struct perf_sideband *sideband, struct thread *thread, int pid)
{
	struct process *process = hash_get(sideband->processes, pid, &pid, sizeof(pid));

	process->nr_threads++;
	if (thread->process)
		leave_process(sideband, thread->process);
	thread->process = process;
}

/* A reaped task has the ids -1. It shares the idle task's process, which has no mappings. */
struct thread *perf_sideband_thread(struct perf_sideband *sideband, int pid, int tid)
{
	struct thread *thread = perf_sideband_find(sideband, tid);

	if (!thread) {
		autofree char *comm = tid ? mem_format(":%d", tid) : mem_strdup("swapper");

		thread = hash_get(sideband->threads, id.tid, &tid, sizeof(tid));
		thread->comm = names_add(&sideband->names, comm);
	}
	if (!thread->process || (pid > 0 && thread->process->pid != pid))
		join_process(sideband, thread, MAX(pid, 0));
	return thread;
}

/* A thread's samples continue after its exit record, so it is freed only at the second sweep. */
static void sweep(struct perf_sideband *sideband)
{
	hash_for_each(thread, sideband->threads) {
		if (thread->gone) {
			leave_process(sideband, thread->process);
			hash_delete(sideband->threads, thread, free);
		} else {
			thread->gone = thread->exited;
		}
	}
	sideband->exits = 0;
}

static void apply_exit(struct perf_sideband *sideband, struct bytes body)
{
	struct thread *thread = bytes_take(&body, 2 * sizeof(pid_t))
					? perf_sideband_find(sideband, (int)bytes_u32(&body))
					: NULL;

	if (thread)
		thread->exited = true;
	if (!sideband->keeps_exited &&
	    ++sideband->exits >= MAX(EXITS_TO_SWEEP, HASH_COUNT(sideband->threads) / 4))
		sweep(sideband);
}

static void set_parent(struct perf_sideband *sideband, struct process *process, int pid)
{
	const struct process *parent = hash_find(sideband->processes, &pid, sizeof(pid));
	autofree char *ancestors = NULL;

	if (sideband->keeps_ancestors && pid > 0)
		ancestors = ancestors_extend(parent ? parent->ancestors : NULL, pid,
					     parent && parent->name ? parent->name : "");
	process->ancestors = names_add(&sideband->names, ancestors);
	process->ppid = MAX(pid, 0);
}

/* For each task that predates the recording, perf synthesizes a fork that has no time. */
static struct thread *apply_fork(struct perf_sideband *sideband, const struct record *record,
				 uint64_t time)
{
	struct bytes body = record_body(record);
	int pid = (int)bytes_u32(&body), parent_pid = (int)bytes_u32(&body);
	struct thread *thread = perf_sideband_thread(sideband, pid, (int)bytes_u32(&body));
	const struct thread *parent = perf_sideband_find(sideband, (int)bytes_u32(&body));
	struct process *process = thread->process;

	thread->comm = parent ? parent->comm : thread->comm;
	thread->id.exec_id = parent ? parent->id.exec_id : 0;
	thread->id.start_ns = time;
	thread->exited = thread->gone = false;
	if (thread->id.tid != pid || pid == parent_pid || pid <= 0)
		return thread;
	process->name = thread->comm;
	process->has_own_name = false;
	process->start_ns = time;
	set_parent(sideband, process, parent_pid);
	process->in_kernel = pid == KERNEL_THREADS_PARENT || parent_pid == KERNEL_THREADS_PARENT;
	invalidate_layout(process);
	if (!(record->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		spaces_fork(&sideband->spaces, MAX(parent_pid, 0), pid);
	return thread;
}

/* A process descends from what it was called before, unless that was only its parent's name. */
static void rename_process(struct perf_sideband *sideband, struct process *process,
			   const char *name)
{
	autofree char *ancestors = NULL;

	if (sideband->keeps_ancestors && process->has_own_name && process->name != name)
		ancestors = ancestors_extend(process->ancestors, process->pid, process->name);
	process->ancestors = names_add(&sideband->names, ancestors) ?: process->ancestors;
	process->name = name;
	process->has_own_name = true;
}

/* As in perf, mappings outlast an exec, since samples inside execve() return into them. */
static struct thread *apply_comm(struct perf_sideband *sideband, struct bytes body, bool is_exec)
{
	int pid = (int)bytes_u32(&body);
	struct thread *thread = perf_sideband_thread(sideband, pid, (int)bytes_u32(&body));

	thread->comm = names_add(&sideband->names, bytes_text(&body));
	if (thread->id.tid == pid)
		rename_process(sideband, thread->process, thread->comm);
	if (is_exec) {
		thread->id.exec_id++;
		thread->exited = thread->gone = false;
	}
	return thread;
}

/* "/lib/modules/6.1/nfs-common.ko.xz" is "[nfs_common]" in kallsyms. The caller frees the name. */
static char *module_name(const char *path)
{
	const char *file = basename(path);
	char *name = *file == '[' ? mem_strdup(file)
				  : mem_format("[%.*s]", (int)strcspn(file, "."), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* The kernel's own record is named after a symbol, and has that symbol's address as its offset. */
static void map_kernel(struct perf_sideband *sideband, const struct mapping_record *record)
{
	struct mapping mapping = record->mapping;
	autofree char *name = module_name(record->name);

	if (text_starts_with(record->name, KERNEL_OBJECT) && mapping.offset) {
		sideband->kernel.anchor =
			names_add(&sideband->names, record->name + strlen(KERNEL_OBJECT));
		sideband->kernel.anchor_at = mapping.offset;
		sideband->kernel.end = mapping.end;
		if (*record->id.build_id)
			recorded_list(&sideband->files, KERNEL_OBJECT, record->id.build_id);
	} else if (mapping.start && !text_starts_with(record->name, "[kernel.") &&
		   strchr("/[", *record->name)) {
		mapping.offset = 0;
		mapping.object = objects_get(&sideband->spaces.objects, OBJECT_MODULE, name,
					     &(struct file_id){ 0 });
		space_map(spaces_get(&sideband->spaces, KERNEL_PID), mapping);
	}
	invalidate_layout(&sideband->kernel_space);
}

static void map_user(struct perf_sideband *sideband, const struct mapping_record *record)
{
	const struct object *object = spaces_map(&sideband->spaces, record->pid, record->mapping,
						 record->name, &record->id);
	struct process *process;

	if (object && recorded_is_jit_memory(&sideband->files, object))
		space_map(spaces_get(&sideband->spaces, record->pid), record->mapping);
	else if (object)
		recorded_note_mapping(&sideband->files, object);
	process = hash_find(sideband->processes, &record->pid, sizeof(record->pid));
	if (process)
		invalidate_layout(process);
}

static void apply_mapping(struct perf_sideband *sideband, const struct perf_event_header *header)
{
	unsigned int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mapping_record record = record_mapping(header, 0);

	if (record.mapping.end <= record.mapping.start ||
	    (header->misc & PERF_RECORD_MISC_MMAP_DATA))
		return;
	if (mode == PERF_RECORD_MISC_KERNEL)
		map_kernel(sideband, &record);
	else if (mode == PERF_RECORD_MISC_USER && record.pid > 0)
		map_user(sideband, &record);
}

static void apply_code(struct perf_sideband *sideband, const struct record *record)
{
	autofree struct perf_event_header *copy =
		mem_alloc(record->header.size + RECORD_PADDING, 1);

	memcpy(copy, record->start, record->header.size);
	if (copy->type == PERF_RECORD_KSYMBOL) {
		record_apply(&sideband->spaces, copy, 0);
		invalidate_layout(&sideband->kernel_space);
	} else {
		apply_mapping(sideband, copy);
	}
}

static void apply_cgroup(struct perf_sideband *sideband, struct bytes body)
{
	uint64_t id = bytes_u64(&body);
	struct cgroup_name *cgroup = hash_get(sideband->cgroups, id, &id, sizeof(id));

	cgroup->path = cgroup->path ?: names_add(&sideband->names, bytes_text(&body));
}

const char *perf_sideband_cgroup(const struct perf_sideband *sideband, uint64_t id)
{
	struct cgroup_name *cgroup = hash_find(sideband->cgroups, &id, sizeof(id));

	return cgroup ? cgroup->path : NULL;
}

const struct thread *perf_sideband_apply(struct perf_sideband *sideband,
					 const struct record *record, uint64_t time, bool *is_new)
{
	uint32_t type = record->header.type;
	bool is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;

	*is_new = type == PERF_RECORD_FORK || is_exec;
	if (type == PERF_RECORD_FORK)
		return apply_fork(sideband, record, time);
	if (type == PERF_RECORD_COMM)
		return apply_comm(sideband, record_body(record), is_exec);
	if (type == PERF_RECORD_EXIT)
		apply_exit(sideband, record_body(record));
	else if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
		 type == PERF_RECORD_KSYMBOL)
		apply_code(sideband, record);
	else if (type == PERF_RECORD_CGROUP)
		apply_cgroup(sideband, record_body(record));
	return NULL;
}

void perf_sideband_release(struct perf_sideband *sideband)
{
	hash_free(sideband->threads, free);
	hash_free(sideband->processes, process_free);
	hash_free(sideband->cgroups, free);
	invalidate_layout(&sideband->kernel_space);
	dump_tables_release(&sideband->dump_tables);
	spaces_release(&sideband->spaces);
	names_free(&sideband->names);
	recorded_release(&sideband->files);
	kernel_release(&sideband->kernel);
}
