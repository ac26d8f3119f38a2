#include "live/stacks/open_files.h"

#include "symbols/elf_file.h"
#include "symbols/jit/jit.h"
#include "symbols/proc.h"
#include "symbols/proc_files.h"
#include "symbols/resolve.h"
#include "util/mem.h"
#include "util/units.h"

#include <fcntl.h>

/* The collector waits for a job, since the result says which object later frames belong to. */
#define WAIT_NS (50 * NS_PER_MS)
#define MAX_TIMEOUTS 2

#define MAX_OPEN_FILES 512
#define SWEEP_EVERY_NS (500 * NS_PER_MS)

/* How long an unused file stays open: if the process that it was opened through is gone, or not. */
#define ORPHAN_IDLE_NS (2 * NS_PER_S)
#define IDLE_NS (10 * NS_PER_S)

/* Containers share the files of their image, so one in use may hold the root of a dead container.
 */
#define ORPHAN_ROOT_NS (3 * NS_PER_S)

#define MIN_OFFSETS_TO_SORT 64

struct opening {
	struct object *object;
	struct file_search search;
};

void open_files_begin(struct open_files *files)
{
	files->now_ns = clock_ns(CLOCK_MONOTONIC);
	files->timeouts = 0;
}

static bool wait_for(struct open_files *files, const struct object *object)
{
	bool has_ended = job_wait(&object->job, files->timeouts < MAX_TIMEOUTS ? WAIT_NS : 0);

	files->timeouts += !has_ended;
	return has_ended;
}

/* The root stays open for the search for debug files. */
static void run_opening(void *argument)
{
	autofree struct opening *opening = argument;
	struct object *object = opening->object;
	struct found_file found;

	if (object->fd >= 0)
		return;
	found = proc_find_file(&opening->search);
	object->overwritten_ns = found.overwritten_ns;
	if (found.fd < 0)
		return;
	object->opened = found.info;
	object->is_elf = elf_build_id(found.fd, object->build_id);
	object->root_fd = proc_open_foreign_root(found.via);
	object->fd = found.fd;
}

static bool is_on_hung_device(const struct open_files *files, const struct object *object)
{
	size_t stalled = 0;

	array_for_each(device, files->hung_devices, files->nr_hung)
		stalled += *device == object->id.device;
	return stalled >= MAX_STALLED_FILES;
}

/* Returns false if it is to be tried again at the next sample. */
static bool open_file(struct open_files *files, const struct space *space,
		      const struct mapping *mapping)
{
	struct object *object = mapping->object;
	struct opening *opening;

	if (job_is_busy(&object->job) || is_on_hung_device(files, object))
		return false;
	opening = mem_new(struct opening, object, proc_search_for(space, mapping));
	if (!job_start(&object->job, run_opening, opening, JOB_URGENT)) {
		free(opening);
		return false;
	}
	object->use.opened_ns = files->now_ns;
	object->use.opened_by = space->pid;
	files->count++;
	wait_for(files, object);
	return true;
}

/* A file that is overwritten in place keeps its inode. This asks no server of a file system. */
static void check_if_overwritten(struct object *object)
{
	struct statx now;

	if (!statx(object->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MTIME | STATX_CTIME,
		   &now) &&
	    (now.stx_mtime.tv_sec != object->opened.st_mtim.tv_sec ||
	     now.stx_mtime.tv_nsec != object->opened.st_mtim.tv_nsec))
		object->overwritten_ns = MAX(monotonic_from((struct timespec){
						     now.stx_ctime.tv_sec, now.stx_ctime.tv_nsec }),
					     1);
}

/* Until an overwritten file is released, the mappings from before the change keep its object. */
static void renew_object(struct open_files *files, struct mapping *mapping)
{
	struct objects *objects = &files->spaces->objects;
	struct object *object = mapping->object;

	if (!object->use.is_retired && !mapping->looked_up && object->fd >= 0)
		check_if_overwritten(object);
	if (!object->use.is_retired && object->overwritten_ns)
		objects_retire(objects, object);
	if (object->use.is_released ||
	    (object->use.is_retired && mapping->seen_ns >= object->overwritten_ns)) {
		mapping->object = objects_get(objects, OBJECT_FILE, object->path, &object->id);
		mapping->looked_up = false;
		renew_object(files, mapping);
	}
}

/* It may find that the mapping is a JIT's memory, and then makes it anonymous. */
static void look_up_file(struct open_files *files, const struct space *space,
			 struct mapping *mapping)
{
	struct object *object;

	renew_object(files, mapping);
	object = mapping->object;
	if (mapping->looked_up || object->use.is_retired)
		return;
	mapping->looked_up = object->fd >= 0 || open_file(files, space, mapping);
	if (object_may_be_jit_memory(object) && (object->fd < 0 || !object->is_elf)) {
		/* Whether it is ELF is not known until the file is open. */
		mapping->looked_up = object->fd >= 0 || !job_is_busy(&object->job);
		mapping->object = mapping->looked_up ? NULL : object;
	}
}

static void run_refresh(void *jit)
{
	jit_refresh(jit);
}

/* A JIT's files are read once for each batch that has its code. */
static struct object *look_up_jit(struct open_files *files, struct space *space, uint64_t start_ns)
{
	struct object *object = spaces_jit(files->spaces, space, start_ns);
	const char *dump;

	if (object->use.used_ns == files->now_ns)
		return object;
	if (!object->jit) {
		object->jit = jit_new_live(space->pid, start_ns);
		object->use.opened_ns = files->now_ns;
		object->use.opened_by = space->pid;
	}
	dump = space_jitdump(space);
	if (dump)
		jit_set_dump(object->jit, dump);
	if (jit_is_due(object->jit, files->now_ns) &&
	    job_start(&object->job, run_refresh, object->jit, JOB_URGENT))
		wait_for(files, object);
	return object;
}

struct place open_files_place(struct open_files *files, struct space *space,
			      struct mapping *mapping, uint64_t address, const struct task_id *task,
			      uint64_t time_ns)
{
	struct place place = { .offset = address - mapping->start + mapping->offset };

	if (mapping->object && mapping->object->kind == OBJECT_FILE)
		look_up_file(files, space, mapping);
	else if (mapping->object && mapping->object->fd < 0 && mapping->start > UINT32_MAX)
		proc_attach_vdso(mapping->object);
	place.object = mapping->object ?: look_up_jit(files, space, task->process_start_ns);
	if (!mapping->object)
		place.offset = jit_site(place.object->jit, address, time_ns);
	place.object->use.used_ns = files->now_ns;
	return place;
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void sort_offsets(struct object_use *use)
{
	use->nr_sorted = 0;
	mem_sort(use->offsets, use->nr_offsets, sizeof(*use->offsets), compare_offsets);
	array_for_each(offset, use->offsets, use->nr_offsets) {
		if (!use->nr_sorted || *offset != use->offsets[use->nr_sorted - 1])
			use->offsets[use->nr_sorted++] = *offset;
	}
	use->nr_offsets = use->nr_sorted;
}

void open_files_note_frame(struct place place)
{
	struct object_use *use = &place.object->use;

	*array_push(use->offsets, use->nr_offsets) = place.offset;
	if (use->nr_offsets > 2 * use->nr_sorted + MIN_OFFSETS_TO_SORT)
		sort_offsets(use);
}

/* A runtime may write its map only as it exits, so a JIT stays for as long as its process. */
static bool is_due(const struct open_files *files, const struct object *object)
{
	const struct object_use *use = &object->use;
	uint64_t idle_ns = files->now_ns - use->used_ns;
	bool holds_root = object->fd >= 0 && object->root_fd >= 0 &&
			  files->now_ns - use->opened_ns >= ORPHAN_ROOT_NS;

	if (use->is_retired || (idle_ns >= IDLE_NS && object->kind != OBJECT_JIT))
		return true;
	return (idle_ns >= ORPHAN_IDLE_NS || holds_root) && process_is_gone(use->opened_by);
}

/* If the object is busy, the next sweep tries again. */
static void release(struct open_files *files, struct object *object, uint64_t symbolized_ns)
{
	struct object_use *use = &object->use;

	if (job_is_busy(&object->job))
		return;
	if (!use->is_retired)
		objects_retire(&files->spaces->objects, object);
	if (use->used_ns < symbolized_ns)
		use->nr_offsets = 0;
	sort_offsets(use);
	use->is_released = symbols_release(object, files->options);
}

static int least_recent_first(const void *left, const void *right)
{
	return COMPARE((*(struct object *const *)left)->use.used_ns,
		       (*(struct object *const *)right)->use.used_ns);
}

void open_files_sweep(struct open_files *files, uint64_t symbolized_ns)
{
	const struct objects *objects = &files->spaces->objects;
	autofree struct object **held = NULL;
	size_t count = 0;

	jobs_check();
	if (files->now_ns - files->swept_ns < SWEEP_EVERY_NS && files->count <= MAX_OPEN_FILES)
		return;
	files->swept_ns = files->now_ns;
	files->nr_hung = files->count = 0;
	for (struct object *object = NULL; (object = objects_next(objects, object));) {
		if (object->use.opened_ns && object->kind == OBJECT_FILE &&
		    job_is_stalled(&object->job))
			*array_push(files->hung_devices, files->nr_hung) = object->id.device;
		if (object->use.opened_ns && !object->use.is_released)
			*array_push(held, count) = object;
	}
	mem_sort(held, count, sizeof(struct object *), least_recent_first);
	while (count--) {
		struct object *object = held[count];

		if (is_due(files, object) || (object->fd >= 0 && files->count >= MAX_OPEN_FILES))
			release(files, object, symbolized_ns);
		else
			files->count += object->fd >= 0;
	}
}

void open_files_release(struct open_files *files)
{
	free(files->hung_devices);
}
