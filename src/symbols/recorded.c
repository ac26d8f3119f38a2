#include "symbols/recorded.h"

#include "symbols/elf_file.h"
#include "symbols/jit/jit.h"
#include "symbols/proc_files.h"
#include "util/cleanup.h"
#include "util/hash.h"
#include "util/log.h"
#include "util/opener.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define MAX_WARNINGS 5

struct listed_file {
	UT_hash_handle hh;
	struct file_id id;
	bool ambiguous;
	char path[];
};

/* Threads that unwind stack dumps open files while the thread that reads records adds to the list.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A job may outlive the reader, so it has its own copy of the settings. */
struct search {
	struct recorded recorded;
	struct object *object;
	bool was_rejected; /* a file was found, but is another version */
};

void recorded_list(struct recorded *recorded, const char *path, const char *build_id)
{
	struct listed_file *file;

	guard(&lock);
	file = hash_get_str(recorded->files, path, path);
	file->ambiguous |= *file->id.build_id && strcmp(file->id.build_id, build_id) != 0;
	snprintf(file->id.build_id, sizeof(file->id.build_id), "%s", build_id);
}

/* Remembers the first value seen. 0 means unknown. */
static bool differs(uint64_t *known, uint64_t seen)
{
	*known = *known ?: seen;
	return seen && seen != *known;
}

void recorded_note_mapping(struct recorded *recorded, const struct object *object)
{
	struct listed_file *file;

	guard(&lock);
	file = hash_get_str(recorded->files, path, object->path);
	file->ambiguous |= differs(&file->id.inode, object->id.inode);
	file->ambiguous |= differs(&file->id.generation, object->id.generation);
}

const char *recorded_build_id(const struct recorded *recorded, const char *path)
{
	struct listed_file *file = hash_find_str(recorded->files, path);

	return file && !file->ambiguous && *file->id.build_id ? file->id.build_id : NULL;
}

char *recorded_cache_path(const struct recorded *recorded, const char *build_id, const char *leaf)
{
	autofree char *default_path = mem_format("%s/.debug", getenv("HOME") ?: "");

	return mem_format("%s/.build-id/%.2s/%s/%s", recorded->paths->cache ?: default_path,
			  build_id, build_id + 2, leaf);
}

/* Checks the mtime, because the ctime changes whenever perf links the file into its cache. */
static bool has_recorded_inode(const struct recorded *recorded, const struct object *object, int fd)
{
	const struct timespec *changed = &object->opened.st_mtim;
	long generation = 0;

	if (object->id.generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != object->id.generation)
		return false;
	return (!object->id.inode || object->opened.st_ino == object->id.inode) &&
	       changed->tv_sec * NS_PER_S + changed->tv_nsec <= recorded->written_ns;
}

/* Without a build id, a file under --symfs is trusted, and any other must be unmodified. */
static bool is_the_file(const struct recorded *recorded, const struct object *object, int fd)
{
	if (*object->id.build_id)
		return strcmp(object->id.build_id, object->build_id) == 0;
	return recorded->paths->symfs || has_recorded_inode(recorded, object, fd);
}

/* Makes `fd` the object's file, or closes it. Returns true if a file was found and rejected. */
static bool offer(const struct recorded *recorded, struct object *object, int fd)
{
	if (fd < 0)
		return false;
	elf_build_id(fd, object->build_id);
	if (!is_the_file(recorded, object, fd)) {
		close(fd);
		return true;
	}
	object->fd = fd;
	return false;
}

static void open_from_cache(const struct recorded *recorded, struct object *object)
{
	const char *id = object->id.build_id;
	autofree char *path =
		recorded_cache_path(recorded, id, object->kind == OBJECT_VDSO ? "vdso" : "elf");

	if (object->fd < 0)
		offer(recorded, object, opener_open(NULL, path, &object->opened));
	object->debug_file = recorded_cache_path(recorded, id, "debug");
}

/* The caller frees it. */
static char *path_under_symfs(const struct recorded *recorded, const struct object *object)
{
	const char *symfs = recorded->paths->symfs;

	return mem_format("%s%s%s", symfs ?: "", symfs && *object->path != '/' ? "/" : "",
			  object->path);
}

bool recorded_is_jit_memory(const struct recorded *recorded, const struct object *object)
{
	autofree char *path = NULL;
	autoclose int fd = -1;

	if (!object_may_be_jit_memory(object))
		return false;
	guard(&lock);
	if (*object->id.build_id || recorded_build_id(recorded, object->path))
		return false;
	path = path_under_symfs(recorded, object);
	fd = opener_open(NULL, path, &(struct stat){ 0 });
	return !elf_build_id(fd, (char[BUILD_ID_SIZE]){ 0 });
}

static void run_search(void *argument)
{
	struct search *search = argument;
	const struct recorded *recorded = &search->recorded;
	struct object *object = search->object;
	autofree char *path = path_under_symfs(recorded, object);

	if (object->kind != OBJECT_VDSO)
		search->was_rejected =
			offer(recorded, object, opener_open(NULL, path, &object->opened));
	else if (*object->id.build_id)
		offer(recorded, object, proc_open_vdso());
	else if (recorded->has_our_vdso && strcmp(object->path, VDSO_OBJECT) == 0)
		proc_attach_vdso(object); /* no build id, but part of the kernel's build */
	if (*object->id.build_id)
		open_from_cache(recorded, object);
	if (recorded->paths->symfs && object->fd >= 0)
		object->root_fd = open(recorded->paths->symfs, O_PATH | O_CLOEXEC);
}

/* Returns the search, if this is the first call for the object and it is of a file. */
static struct search *start_search(struct recorded *recorded, struct object *object)
{
	struct search *search;

	guard(&lock);
	if (object->looked_up)
		return NULL;
	object->looked_up = true;
	if (object->kind == OBJECT_JIT) {
		object->jit = jit_new_recorded(recorded->paths->symfs, object->path,
					       recorded->is_monotonic);
		return NULL;
	}
	if (!*object->id.build_id)
		snprintf(object->id.build_id, sizeof(object->id.build_id), "%s",
			 recorded_build_id(recorded, object->path) ?: "");
	search = mem_new(struct search, *recorded, .object = object);
	job_start(&object->job, run_search, search, JOB_URGENT);
	return search;
}

static void end_search(struct recorded *recorded, struct search *search)
{
	const struct object *object = search->object;
	autofree char *path = path_under_symfs(recorded, object);

	guard(&lock);
	recorded->unchecked |=
		object->kind == OBJECT_FILE && object->fd >= 0 && !*object->id.build_id;
	if (search->was_rejected && object->fd < 0 && recorded->warnings++ < MAX_WARNINGS)
		log_note("%s is not the file that was recorded, so its symbols are not used.",
			 path);
	free(search);
}

void recorded_open_object(struct recorded *recorded, struct object *object)
{
	struct search *search = start_search(recorded, object);

	if (job_wait(&object->job, UINT64_MAX) && search)
		end_search(recorded, search);
}

void recorded_release(struct recorded *recorded)
{
	hash_free(recorded->files, free);
}
