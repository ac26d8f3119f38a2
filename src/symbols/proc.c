#include "symbols/proc.h"

#include "symbols/elf_file.h"
#include "symbols/foreign.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* File times come from a coarse clock. */
#define FILE_TIME_SLACK_NS (20 * NS_PER_MS)

/* The last number on a line of /proc/ID/status, or 0. */
static int status_number(int id, const char *label)
{
	autofree char *path = mem_format("/proc/%d/status", id);
	autofree char *line = NULL;
	FILE *file = fopen(path, "re");
	int number = 0;
	size_t size;

	if (!file)
		return 0;
	while (!number && getline(&line, &size, file) > 0) {
		if (text_starts_with(line, label) && strchr(line, '\t'))
			number = (int)strtol(strrchr(line, '\t'), NULL, 10);
	}
	fclose(file);
	return number;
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
	*strchrnul(line, '\n') = '\0';
	spaces_map(spaces, pid, mapping, line + strspn(line, " "), &id);
}

/* Returns whether there is no use in trying another thread. */
static bool read_maps_file(struct spaces *spaces, int pid, const char *thread)
{
	autofree char *path = mem_format("/proc/%d/task/%s/maps", pid, thread);
	autofree char *line = NULL;
	FILE *file = fopen(path, "re");
	bool any = false;
	size_t size;

	if (!file && errno == EACCES)
		return spaces_get(spaces, pid)->denied = true;
	if (!file)
		return false;
	for (; getline(&line, &size, file) > 0; any = true)
		add_line(spaces, pid, line);
	fclose(file);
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

/*
 * Without a build id the inode must do, as overlays and btrfs show mappings another device than
 * files. Its number can be reused, so a file that is found by name must be older than the mapping.
 */
static bool is_the_file(const struct object *object, const struct mapping *by_name)
{
	if (object->id.build_id[0])
		return strcmp(object->id.build_id, object->build_id) == 0;
	return object->opened.st_ino == object->id.inode &&
	       (!by_name || monotonic_from(object->opened.st_ctim) <= (int64_t)by_name->seen_ns);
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
static bool try_file(struct object *object, int fd, int pid, const struct mapping *by_name)
{
	if (fd < 0)
		return false;
	elf_build_id(fd, object->build_id);
	if (!is_the_file(object, by_name)) {
		close(fd);
		return false;
	}
	object->root_fd = open_root_if_foreign(pid);
	object->fd = fd;
	return true;
}

/* Frees the path. */
static bool try_link(struct object *object, char *path, int pid)
{
	int fd = foreign_open(path, &object->opened);

	free(path);
	return try_file(object, fd, pid, NULL);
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

/* A short process in a container may have gone, while its parent still sees the same files. */
static void hold_file(struct object *object, const struct space *space,
		      const struct mapping *mapping)
{
	const struct viewer by_real_path = { .uid = geteuid(), .no_links = true };
	const int pids[] = { space->pid, space->parent, getpid() };
	bool held = try_link(object,
			     mem_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, space->pid,
					mapping->start, mapping->end),
			     space->pid) ||
		    try_link(object, mem_format("/proc/%d/exe", space->pid), space->pid);

	for (size_t i = 0; !held && i < ARRAY_SIZE(pids); i++)
		held = try_file(
			object,
			open_in_root_of(pids[i], by_real_path, object->path, &object->opened),
			pids[i], mapping);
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

	if (object->fd >= 0 || mapping->sought)
		return object;
	mapping->sought = true;
	if (object->kind == OBJECT_FILE)
		hold_file(object, space, mapping);
	else if (object->kind == OBJECT_VDSO)
		hold_vdso(object, mapping);
	else
		hold_jit_map(object, space->pid, start_ns);
	return object;
}
