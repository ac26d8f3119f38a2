#include "symbols/proc.h"

#include "symbols/elf_file.h"
#include "symbols/foreign.h"
#include "util/mem.h"
#include "util/procfile.h"
#include "util/text.h"
#include "util/units.h"

#include <ctype.h>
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
#include <unistd.h>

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
static bool read_maps_file(struct spaces *spaces, int pid, const char *thread)
{
	autofree char *path = mem_format("/proc/%d/task/%s/maps", pid, thread);
	scoped_procfile file = procfile_open(path);
	bool any = false;

	if (!file.stream && errno == EACCES)
		return spaces_get(spaces, pid)->denied = true;
	for (; procfile_next(&file); any = true)
		add_line(spaces, pid, file.line);
	return any;
}

/* A leader that has exited has no mappings, while its other threads still do. */
static void read_process(struct spaces *spaces, int pid)
{
	autofree char *path = mem_format("/proc/%d/task", pid);
	DIR *threads = opendir(path);
	const struct dirent *thread;

	if (!threads)
		return;
	while ((thread = readdir(threads))) {
		if (isdigit((unsigned char)*thread->d_name) &&
		    read_maps_file(spaces, pid, thread->d_name))
			break;
	}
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
	const struct dirent *process;

	if (!all)
		return;
	while ((process = readdir(all))) {
		if (isdigit((unsigned char)*process->d_name))
			read_process(spaces, (int)strtol(process->d_name, NULL, 10));
	}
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

/* Debug files are looked for there later. */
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

/* Takes over the descriptor. */
static bool hold_if(bool is_the_file, struct object *object, int fd, int pid)
{
	if (!is_the_file) {
		close(fd);
		return false;
	}
	elf_build_id(fd, object->build_id);
	object->root_fd = open_root_if_foreign(pid);
	object->fd = fd;
	return true;
}

/*
 * Older kernels give a mapping the inode in the overlay's layer, which stat() does not after a
 * copy-up or with xino. A file that the process holds under the same path must then do.
 */
static bool is_same_overlay_file(const struct object *object, int fd, const char *link)
{
	char path[PATH_MAX];
	ssize_t length = readlink(link, path, sizeof(path));
	struct statfs filesystem;

	return length > 0 && text_is(object->path, path, length) && !fstatfs(fd, &filesystem) &&
	       filesystem.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* Devices are not compared, as overlays and btrfs show mappings another than files. Frees `link`.
 */
static bool try_link(struct object *object, char *link, int pid, const struct mapping *mapping)
{
	int fd = foreign_open(link, &object->opened);
	bool held = fd >= 0 && hold_if(object->opened.st_ino == object->id.inode ||
					       (is_same_overlay_file(object, fd, link) &&
						!changed_after(&object->opened, mapping)),
				       object, fd, pid);

	free(link);
	return held;
}

static int open_in_root_of(int pid, struct viewer viewer, const char *path, struct stat *info)
{
	int fd;

	viewer.root_fd = open_root_if_foreign(pid);
	fd = foreign_open_as(&viewer, path, info);
	if (viewer.root_fd >= 0)
		close(viewer.root_fd);
	return fd;
}

/*
 * A short process in a container may have gone, while its parent still sees the same files. Returns
 * false if the inode was found, but has been written or reused since it was mapped.
 */
static bool hold_by_name(struct object *object, const struct space *space,
			 const struct mapping *mapping)
{
	const struct viewer by_real_path = { .uid = geteuid(), .no_links = true };
	const int pids[] = { space->pid, space->parent, getpid() };

	for (size_t i = 0; i < ARRAY_SIZE(pids); i++) {
		int fd = open_in_root_of(pids[i], by_real_path, object->path, &object->opened);

		if (fd >= 0 && object->opened.st_ino == object->id.inode)
			return hold_if(!changed_after(&object->opened, mapping), object, fd,
				       pids[i]);
		if (fd >= 0)
			close(fd);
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

/* A file that is written over in place keeps its inode, so its time tells the contents apart. */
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

/* Contents that have gone get an object of their own, for which no later mapping finds a file. */
static struct object *hold_file(struct spaces *spaces, const struct space *space,
				const struct mapping *mapping)
{
	struct object *object = mapped_version(spaces, mapping);

	if (object->fd >= 0 ||
	    try_link(object,
		     mem_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, space->pid,
				mapping->start, mapping->end),
		     space->pid, mapping) ||
	    try_link(object, mem_format("/proc/%d/exe", space->pid), space->pid, mapping) ||
	    hold_by_name(object, space, mapping))
		return object;
	return version_of(spaces, object, VERSION_GONE);
}

int proc_open_vdso(void)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0 ||
	    write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) > 0)
		return fd;
	close(fd);
	return -1;
}

static void hold_vdso(struct object *object, const struct mapping *mapping)
{
	int fd = mapping->start > UINT32_MAX ? proc_open_vdso() : -1;

	if (fd < 0)
		return;
	elf_build_id(fd, object->build_id);
	fstat(fd, &object->opened);
	object->fd = fd;
}

/*
 * Anyone can write in /tmp. A map that is older than the process was left by another with its pid,
 * and one with a second name may be any file of that disk.
 */
static bool is_map_of(const struct stat *map, const struct viewer *process, uint64_t start_ns)
{
	return monotonic_from(map->st_mtim) + (int64_t)FILE_TIME_SLACK_NS >= (int64_t)start_ns &&
	       map->st_nlink == 1 && (!process || !map->st_uid || map->st_uid == process->uid);
}

static void hold_jit_map(struct object *object, int pid, uint64_t start_ns)
{
	struct viewer process = { .uid = status_number(pid, "Uid:"),
				  .gid = status_number(pid, "Gid:"),
				  .no_links = true };
	int inner_pid = status_number(pid, "NSpid:");
	autofree char *path = mem_format("/tmp/perf-%d.map", inner_pid ?: pid);
	int fd = open_in_root_of(pid, process, path, &object->opened);

	if (fd >= 0 && !is_map_of(&object->opened, inner_pid ? &process : NULL, start_ns))
		close(fd);
	else
		object->fd = fd;
}

struct object *proc_hold(struct spaces *spaces, struct space *space, struct mapping *mapping,
			 uint64_t start_ns)
{
	struct object *object = mapping->object ?: spaces_jit(spaces, space, start_ns);

	if (mapping->sought || (object->kind != OBJECT_FILE && object->fd >= 0))
		return object;
	mapping->sought = true;
	if (mapping->object && object->kind == OBJECT_FILE)
		object = mapping->object = hold_file(spaces, space, mapping);
	else if (object->kind == OBJECT_VDSO)
		hold_vdso(object, mapping);
	else
		hold_jit_map(object, space->pid, start_ns);
	return object;
}
