#include "symbols/proc.h"

#include "symbols/elf_file.h"
#include "symbols/foreign.h"
#include "util/cleanup.h"
#include "util/mem.h"
#include "util/procfile.h"
#include "util/text.h"
#include "util/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/vfs.h>

/* File times come from a coarse clock. */
#define FILE_TIME_SLACK_NS (20 * NS_PER_MS)

#define VERSION_GONE UINT64_MAX

/* Returns the last number on a line of /proc/ID/status, or 0. */
static int status_number(int id, const char *label)
{
	autofree char *path = mem_format("/proc/%d/status", id);
	autofree char *line = procfile_find(path, label);
	const char *last = line ? strrchr(line, '\t') : NULL;

	return last ? (int)strtol(last, NULL, 10) : 0;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE NAME" */
static void add_line(struct spaces *spaces, int pid, char *line)
{
	struct mapping mapping = { .start = strtoull(line, &line, 16) };
	struct file_id id = { 0 };

	mapping.end = strtoull(line + 1, &line, 16);
	if (line[3] != 'x')
		return;
	mapping.offset = strtoull(line + sizeof("rwxp"), &line, 16);
	mapping.seen_ns = clock_ns(CLOCK_MONOTONIC);
	id.device = strtoull(line, &line, 16) << 32;
	id.device |= strtoull(line + 1, &line, 16);
	id.inode = strtoull(line, &line, 10);
	spaces_map(spaces, pid, mapping, line + strspn(line, " "), &id);
}

/* Returns false if another thread of the process is worth trying. */
static bool read_maps_file(struct spaces *spaces, int pid, int tid)
{
	autofree char *path = mem_format("/proc/%d/task/%d/maps", pid, tid);
	scoped_procfile file = procfile_open(path);
	bool any = false;

	if (!file.stream && errno == EACCES)
		return spaces_get(spaces, pid)->denied = true;
	for (; procfile_next(&file); any = true)
		add_line(spaces, pid, file.line);
	return any;
}

/* Returns the next pid or tid in a directory of /proc, or 0 at its end. */
static int next_id(DIR *directory)
{
	const struct dirent *entry;
	int id = 0;

	while (!id && (entry = readdir(directory)))
		id = (int)strtol(entry->d_name, NULL, 10);
	return id;
}

/* A leader that has exited has no mappings, while its other threads still do. */
static void read_process(struct spaces *spaces, int pid)
{
	autofree char *path = mem_format("/proc/%d/task", pid);
	DIR *threads = opendir(path);

	if (!threads)
		return;
	for (int tid; (tid = next_id(threads)) && !read_maps_file(spaces, pid, tid);)
		continue;
	closedir(threads);
}

struct space *proc_read_maps(struct spaces *spaces, int id)
{
	int pid = status_number(id, "Tgid:");

	read_process(spaces, pid);
	return spaces_get(spaces, pid);
}

void proc_read_all_maps(struct spaces *spaces)
{
	DIR *all = opendir("/proc");

	if (!all)
		return;
	for (int pid; (pid = next_id(all));)
		read_process(spaces, pid);
	closedir(all);
}

static int64_t monotonic_from(struct timespec wall)
{
	return (int64_t)(wall.tv_sec * NS_PER_S + wall.tv_nsec - clock_ns(CLOCK_REALTIME) +
			 clock_ns(CLOCK_MONOTONIC));
}

static bool changed_after(const struct stat *file, const struct mapping *mapping)
{
	return monotonic_from(file->st_ctim) > (int64_t)mapping->seen_ns;
}

/* Returns an O_PATH descriptor of the process's root, or -1 if that is our own root. */
static int open_root_if_foreign(int pid)
{
	autofree char *path = mem_format("/proc/%d/root", pid);
	struct statx ours, theirs;

	if (statx(AT_FDCWD, "/", 0, STATX_MNT_ID, &ours) ||
	    statx(AT_FDCWD, path, 0, STATX_MNT_ID, &theirs) ||
	    (ours.stx_mnt_id == theirs.stx_mnt_id && ours.stx_ino == theirs.stx_ino))
		return -1;
	return open(path, O_PATH | O_CLOEXEC);
}

/* Makes `*fd` the object's file. The root stays open for the search for debug files. */
static void attach(struct object *object, int *fd, int pid)
{
	elf_build_id(*fd, object->build_id);
	object->root_fd = open_root_if_foreign(pid);
	object->fd = fd_take(fd);
}

/*
 * On older kernels a mapping shows the inode of the overlay's layer, while stat() shows another
 * after a copy-up or with xino. So on overlayfs, accept a link that leads to the same path.
 */
static bool is_same_overlay_file(const struct object *object, int fd, const char *link)
{
	char path[PATH_MAX];
	ssize_t length = readlink(link, path, sizeof(path));
	struct statfs filesystem;

	return length > 0 && text_is(object->path, path, length) && !fstatfs(fd, &filesystem) &&
	       filesystem.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* Does not compare devices: on overlayfs and btrfs, a mapping's device differs from stat()'s. */
static bool open_by_link(struct object *object, const char *link, int pid,
			 const struct mapping *mapping)
{
	autoclose int fd = foreign_open(link, &object->opened);

	if (fd >= 0 &&
	    (object->opened.st_ino == object->id.inode ||
	     (is_same_overlay_file(object, fd, link) && !changed_after(&object->opened, mapping))))
		attach(object, &fd, pid);
	return object->fd >= 0;
}

static int open_in_root_of(int pid, struct fs_view view, const char *path, struct stat *info)
{
	autoclose int root_fd = open_root_if_foreign(pid);

	view.root_fd = root_fd;
	return foreign_open_as(&view, path, info);
}

/*
 * A short-lived process in a container may be gone, while its parent still sees the same files.
 * Returns false if the inode was found, but has been written or reused since it was mapped.
 */
static bool open_by_path(struct object *object, const struct space *space,
			 const struct mapping *mapping)
{
	const struct fs_view view = { .uid = geteuid(), .no_symlinks = true };
	const int pids[] = { space->pid, space->parent, getpid() };

	for (size_t i = 0; object->fd < 0 && i < ARRAY_SIZE(pids); i++) {
		autoclose int fd = open_in_root_of(pids[i], view, object->path, &object->opened);

		if (fd < 0 || object->opened.st_ino != object->id.inode)
			continue;
		if (changed_after(&object->opened, mapping))
			return false;
		attach(object, &fd, pids[i]);
	}
	return true;
}

static struct object *version_of(struct spaces *spaces, const struct object *object,
				 uint64_t version)
{
	struct file_id id = object->id;

	id.version = version;
	return objects_get(&spaces->objects, OBJECT_FILE, object->path, &id);
}

/* A file that is overwritten in place keeps its inode, so its mtime tells the versions apart. */
static struct object *mapped_version(struct spaces *spaces, const struct mapping *mapping)
{
	struct object *object = mapping->object;
	struct stat now;

	if (object->fd < 0 || fstat(object->fd, &now) ||
	    memcmp(&now.st_mtim, &object->opened.st_mtim, sizeof(now.st_mtim)) == 0 ||
	    changed_after(&now, mapping))
		return object;
	return version_of(spaces, object, now.st_mtim.tv_sec * NS_PER_S + now.st_mtim.tv_nsec);
}

/* A version that has been overwritten gets its own object, which never has a file. */
static struct object *open_file(struct spaces *spaces, const struct space *space,
				const struct mapping *mapping)
{
	struct object *object = mapped_version(spaces, mapping);
	autofree char *exe = mem_format("/proc/%d/exe", space->pid);
	autofree char *map_file = mem_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, space->pid,
					     mapping->start, mapping->end);

	if (object->fd >= 0 || open_by_link(object, map_file, space->pid, mapping) ||
	    open_by_link(object, exe, space->pid, mapping) || open_by_path(object, space, mapping))
		return object;
	return version_of(spaces, object, VERSION_GONE);
}

int proc_open_vdso(void)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	autoclose int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0 ||
	    write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) <= 0)
		return -1;
	return fd_take(&fd);
}

void proc_attach_vdso(struct object *object)
{
	int fd = proc_open_vdso();

	if (fd >= 0 && elf_build_id(fd, object->build_id))
		fstat(fd, &object->opened);
	object->fd = fd;
}

/*
 * Anyone can write in /tmp. A map that is older than the process was left by an earlier user of its
 * pid, and a hard link may lead to any file on that file system.
 */
static bool is_map_of(const struct stat *map, const struct fs_view *process, uint64_t start_ns)
{
	return monotonic_from(map->st_mtim) + (int64_t)FILE_TIME_SLACK_NS >= (int64_t)start_ns &&
	       map->st_nlink == 1 && (!process || !map->st_uid || map->st_uid == process->uid);
}

static void open_jit_map(struct object *object, int pid, uint64_t start_ns)
{
	struct fs_view process = { .uid = status_number(pid, "Uid:"),
				   .gid = status_number(pid, "Gid:"),
				   .no_symlinks = true };
	int inner_pid = status_number(pid, "NSpid:");
	autofree char *path = mem_format("/tmp/perf-%d.map", inner_pid ?: pid);
	int fd = open_in_root_of(pid, process, path, &object->opened);

	if (fd >= 0 && !is_map_of(&object->opened, inner_pid ? &process : NULL, start_ns))
		close(fd);
	else
		object->fd = fd;
}

struct object *proc_open_object(struct spaces *spaces, struct space *space, struct mapping *mapping,
				uint64_t start_ns)
{
	struct object *object = mapping->object ?: spaces_jit(spaces, space, start_ns);

	if (mapping->looked_up || (object->kind != OBJECT_FILE && object->fd >= 0))
		return object;
	mapping->looked_up = true;
	if (mapping->object && object->kind == OBJECT_FILE)
		object = mapping->object = open_file(spaces, space, mapping);
	else if (object->kind != OBJECT_VDSO)
		open_jit_map(object, space->pid, start_ns);
	else if (mapping->start > UINT32_MAX)
		proc_attach_vdso(object);
	return object;
}
