#include "symbols/proc_files.h"

#include "symbols/elf_file.h"
#include "util/cleanup.h"
#include "util/mem.h"
#include "util/opener.h"
#include "util/procfile.h"
#include "util/text.h"
#include "util/units.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/vfs.h>

int proc_status_number(int id, const char *label)
{
	autofree char *path = mem_format("/proc/%d/status", id);
	autofree char *line = procfile_find(path, label);
	const char *last = line ? strrchr(line, '\t') : NULL;

	return last ? (int)strtol(last, NULL, 10) : 0;
}

int64_t monotonic_from(struct timespec wall)
{
	return (int64_t)(wall.tv_sec * NS_PER_S + wall.tv_nsec - clock_ns(CLOCK_REALTIME) +
			 clock_ns(CLOCK_MONOTONIC));
}

int proc_open_foreign_root(int pid)
{
	autofree char *path = mem_format("/proc/%d/root", pid);
	struct statx ours, theirs;

	if (statx(AT_FDCWD, "/", AT_STATX_DONT_SYNC, STATX_MNT_ID, &ours) ||
	    statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_MNT_ID, &theirs) ||
	    (ours.stx_mnt_id == theirs.stx_mnt_id && ours.stx_ino == theirs.stx_ino))
		return -1;
	return open(path, O_PATH | O_CLOEXEC);
}

struct file_search proc_search_for(const struct space *space, const struct mapping *mapping)
{
	return (struct file_search){ .pid = space->pid,
				     .parent = space->parent,
				     .start = mapping->start,
				     .end = mapping->end,
				     .seen_ns = mapping->seen_ns,
				     .inode = mapping->object->id.inode,
				     .path = mapping->object->path };
}

static bool changed_since_mapped(const struct file_search *search, const struct stat *file)
{
	return monotonic_from(file->st_ctim) > (int64_t)search->seen_ns;
}

/*
 * On older kernels a mapping shows the inode of the overlay's layer, while stat() shows another
 * after a copy-up or with xino. So on overlayfs, accept a link that leads to the same path.
 */
static bool is_same_overlay_file(const struct file_search *search, int fd, const char *link)
{
	char path[PATH_MAX];
	ssize_t length = readlink(link, path, sizeof(path));
	struct statfs filesystem;

	return length > 0 && text_is(search->path, path, length) && !fstatfs(fd, &filesystem) &&
	       filesystem.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* Does not compare devices: on overlayfs and btrfs, a mapping's device differs from stat()'s. */
static bool open_by_link(struct found_file *found, const struct file_search *search,
			 const char *link)
{
	autoclose int fd = opener_open(NULL, link, &found->info);

	if (fd >= 0 &&
	    (found->info.st_ino == search->inode || (is_same_overlay_file(search, fd, link) &&
						     !changed_since_mapped(search, &found->info))))
		found->fd = fd_take(&fd);
	return found->fd >= 0;
}

/* Returns whether the inode was found, even if it has been written or reused since. */
static bool open_by_path(struct found_file *found, const struct file_search *search, int via)
{
	autoclose int root_fd = proc_open_foreign_root(via);
	const struct fs_view view = { .root_fd = root_fd, .uid = geteuid(), .no_symlinks = true };
	autoclose int fd = opener_open(&view, search->path, &found->info);

	if (fd < 0 || found->info.st_ino != search->inode)
		return false;
	found->via = via;
	if (changed_since_mapped(search, &found->info))
		found->overwritten_ns = monotonic_from(found->info.st_ctim);
	else
		found->fd = fd_take(&fd);
	return true;
}

/* A short-lived process in a container may be gone, while its parent still sees the same files. */
struct found_file proc_find_file(const struct file_search *search)
{
	autofree char *exe = mem_format("/proc/%d/exe", search->pid);
	autofree char *map_file = mem_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, search->pid,
					     search->start, search->end);
	struct found_file found = { .fd = -1, .via = search->pid };

	if (!open_by_link(&found, search, map_file) && !open_by_link(&found, search, exe) &&
	    !open_by_path(&found, search, search->pid) &&
	    !open_by_path(&found, search, search->parent))
		open_by_path(&found, search, getpid());
	return found;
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
