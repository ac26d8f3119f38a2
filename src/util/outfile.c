#include "util/outfile.h"

#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define PRIVATE_MODE (S_IRUSR | S_IWUSR)
#define MAX_SYMLINKS 40 /* as in the kernel */

static bool is_same_file(const struct stat *info, int fd)
{
	struct stat open;

	return !fstat(fd, &open) && open.st_dev == info->st_dev && open.st_ino == info->st_ino;
}

bool path_names_file(const char *path, int fd)
{
	struct stat info;

	return !stat(path, &info) && is_same_file(&info, fd);
}

char *path_unused(const char *path)
{
	const char *ending = strrchr(basename(path), '.') ?: strchr(path, '\0');
	char *unused = mem_strdup(path);

	for (unsigned int number = 2; !lstat(unused, &(struct stat){ 0 }); number++) {
		free(unused);
		unused = mem_format("%.*s-%u%s", (int)(ending - path), path, number, ending);
	}
	return unused;
}

/* realpath() would turn /proc/PID/root/DIR into our own DIR, so the kernel resolves directories. */
static int open_directory_at(int base, const char *path, int fd, char **name, int links_left)
{
	autofree char *parent = mem_format("%.*s.", (int)(basename(path) - path), path);
	autoclose int directory = openat(base, parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char target[PATH_MAX] = "";
	struct stat info;

	if (links_left && readlinkat(directory, basename(path), target, sizeof(target) - 1) > 0)
		return open_directory_at(directory, target, fd, name, links_left - 1);
	*name = mem_strdup(basename(path));
	if (fstatat(directory, *name, &info, AT_SYMLINK_NOFOLLOW) || !is_same_file(&info, fd))
		return -1;
	return fd_take(&directory);
}

int path_open_directory(const char *path, int fd, char **name)
{
	return open_directory_at(AT_FDCWD, path, fd, name, MAX_SYMLINKS);
}

void file_copy_rights(int from, int to)
{
	struct stat info;

	if (fstat(from, &info))
		return;
	(void)!fchown(to, info.st_uid, -1);
	/* The group's rights must not pass to another group. */
	if (fchown(to, -1, info.st_gid))
		info.st_mode &= ~S_IRWXG;
	fchmod(to, info.st_mode & DEFFILEMODE);
}

int file_copy(int from, int to)
{
	off_t offset = 0;
	ssize_t copied;

	while ((copied = sendfile(to, from, &offset, INT_MAX)) > 0)
		continue;
	return copied < 0 ? -errno : 0;
}

/* An O_TMPFILE leaves nothing behind after a kill. NFS and FUSE lack it, so fall back to /tmp. */
static int open_replacement(const struct outfile *file)
{
	autofree char *name = NULL;
	int directory = path_open_directory(file->path, file->old_fd, &name);
	int flags = O_TMPFILE | O_RDWR | O_CLOEXEC;
	int fd = openat(directory, ".", flags, PRIVATE_MODE);

	close(directory);
	if (fd < 0)
		fd = open(P_tmpdir, flags, PRIVATE_MODE);
	if (fd >= 0 && !file->is_private)
		file_copy_rights(file->old_fd, fd);
	return fd;
}

/* Succeeds on a file system that does not support locks. */
static int lock(int fd)
{
	return flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK ? -EWOULDBLOCK : 0;
}

/* Passes O_CREAT even if the file exists, because fs.protected_regular applies only then. */
static int open_and_lock(struct outfile *file, int flags)
{
	file->fd = open(file->path, O_RDWR | O_CREAT | O_CLOEXEC | flags,
			file->is_private ? PRIVATE_MODE : DEFFILEMODE);
	if (file->fd < 0)
		return -errno;
	return lock(file->fd) || !path_names_file(file->path, file->fd) ? -EWOULDBLOCK : 0;
}

static int open_regular(struct outfile *file, bool exists, unsigned int flags)
{
	int err = open_and_lock(file, flags & OUTFILE_REPLACE ? 0 : O_EXCL);

	if (err)
		return err;
	file->regular = true;
	file->is_new = !exists && !lseek(file->fd, 0, SEEK_END);
	if (file->is_new)
		return 0;
	file->old_fd = file->fd;
	file->fd = open_replacement(file);
	return file->fd < 0 ? -errno : lock(file->fd);
}

/* A path like /dev/stdout is written as the shell opened it, which may be for appending. */
static int open_path(struct outfile *file, unsigned int flags)
{
	struct stat info;
	bool exists = !stat(file->path, &info);

	for (int fd = STDOUT_FILENO; exists && fd <= STDERR_FILENO; fd++) {
		if (S_ISREG(info.st_mode) && is_same_file(&info, fd)) {
			file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
			return file->fd < 0 ? -errno : 0;
		}
	}
	if (!exists || S_ISREG(info.st_mode))
		return open_regular(file, exists, flags);
	file->fd = open(file->path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, PRIVATE_MODE);
	return file->fd < 0 ? -errno : 0;
}

static int check_opened(struct outfile *file, int err)
{
	if (err == -EWOULDBLOCK)
		log_error("another kwork is writing %s; end it, or choose another name with -o",
			  file->path);
	else if (err)
		log_error("cannot write %s: %s", file->path, strerror(-err));
	if (err)
		outfile_close(file);
	return err;
}

int outfile_open(struct outfile *file, const char *path, unsigned int flags)
{
	*file = (struct outfile){
		.path = path, .fd = -1, .old_fd = -1, .is_private = flags & OUTFILE_PRIVATE
	};
	return check_opened(file, open_path(file, flags));
}

int outfile_lock(struct outfile *file, const char *path)
{
	*file = (struct outfile){ .path = path, .fd = -1, .old_fd = -1, .is_private = true };
	return check_opened(file, open_and_lock(file, 0));
}

/* The old file's lock guards the temporary name, so a file of that name was left by a kill. */
static bool rename_over(int fd, int directory, const char *name)
{
	autofree char *source = mem_format("/proc/self/fd/%d", fd);
	autofree char *temporary = mem_format(".%s.kwork-new", name);

	unlinkat(directory, temporary, 0);
	if (linkat(AT_FDCWD, source, directory, temporary, AT_SYMLINK_FOLLOW))
		return false;
	if (!renameat(directory, temporary, directory, name))
		return true;
	unlinkat(directory, temporary, 0);
	return false;
}

/* Allocates first, so that a full disk leaves `to` intact. Later writes go to `to`. */
static int copy_into(struct outfile *file, int to)
{
	off_t size = lseek(file->fd, 0, SEEK_END), old_size = lseek(to, 0, SEEK_END);
	int err = size > old_size ? -posix_fallocate(to, old_size, size - old_size) : 0;

	if (err) {
		(void)!ftruncate(to, old_size);
		return err;
	}
	if ((file->is_private && fchmod(to, PRIVATE_MODE)) || lseek(to, 0, SEEK_SET))
		return -errno;
	err = file_copy(file->fd, to);
	return err ?: ftruncate(to, size) || dup3(to, file->fd, O_CLOEXEC) < 0 ? -errno : 0;
}

/* The old file has been moved or removed, and a file that has its name now is not ours. */
static int commit_elsewhere(struct outfile *file)
{
	autofree char *path = path_unused(file->path);
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE), err;

	if (fd < 0)
		return -errno;
	file_copy_rights(file->fd, fd);
	err = lock(fd) ?: copy_into(file, fd);
	close(fd);
	if (!err && strcmp(path, file->path) != 0)
		log_note("%s has become another file, so this goes to %s.", file->path, path);
	return err;
}

/* A mount point, an unlinked file or one in a read-only directory is overwritten in place. */
static int replace(struct outfile *file)
{
	autofree char *name = NULL;
	autoclose int directory = path_open_directory(file->path, file->old_fd, &name);

	if (directory >= 0 && rename_over(file->fd, directory, name))
		return 0;
	return path_names_file(file->path, file->old_fd) ? copy_into(file, file->old_fd)
							 : commit_elsewhere(file);
}

int outfile_commit(struct outfile *file)
{
	int err = file->old_fd < 0 ? 0 : replace(file);

	file->is_new = false;
	if (!err && file->old_fd >= 0)
		close(fd_take(&file->old_fd));
	return err;
}

void outfile_release(struct outfile *file)
{
	autofree char *name = NULL;
	autoclose int directory =
		file->is_new ? path_open_directory(file->path, file->fd, &name) : -1;

	if (directory >= 0)
		unlinkat(directory, name, 0);
	fd_close_at(&file->old_fd);
	*file = (struct outfile){ .fd = -1, .old_fd = -1 };
}

int outfile_close(struct outfile *file)
{
	int fd = file->fd;

	outfile_release(file);
	return fd >= 0 && close(fd) ? -errno : 0;
}
