#include "util/foreign.h"

#include "util/cleanup.h"
#include "util/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

/* Reopens an O_PATH descriptor for reading, and closes it. */
static int reopen_if_regular(int path_fd, struct stat *info)
{
	autofree char *link = mem_format("/proc/self/fd/%d", path_fd);
	autoclose int fd = path_fd;

	if (fd < 0 || fstat(fd, info) || !S_ISREG(info->st_mode))
		return -1;
	return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static int open_within(const struct fs_view *view, const char *path, struct stat *info)
{
	bool confined = view->root_fd >= 0;
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = (view->no_symlinks ? RESOLVE_NO_SYMLINKS : RESOLVE_NO_MAGICLINKS) |
			   (confined ? RESOLVE_IN_ROOT : 0),
	};
	int fd = (int)syscall(SYS_openat2, confined ? view->root_fd : AT_FDCWD, path, &how,
			      sizeof(how));

	return reopen_if_regular(fd, info);
}

/*
 * The raw syscalls change only this thread, unlike the C library's setgroups(). Without privilege
 * they fail, but then our own credentials are only a user's anyway.
 */
static int open_as_user(const struct fs_view *view, const char *path, struct stat *info)
{
	int count = getgroups(0, NULL), fd, err;
	autofree gid_t *groups = mem_alloc(count, sizeof(*groups));
	gid_t gid = setfsgid(view->gid);
	uid_t uid = setfsuid(view->uid);

	count = getgroups(count, groups);
	syscall(SYS_setgroups, 0, NULL);
	fd = open_within(view, path, info);
	err = errno;
	syscall(SYS_setgroups, count, groups);
	setfsuid(uid);
	setfsgid(gid);
	errno = err;
	return fd;
}

int foreign_open(const struct fs_view *view, const char *path, struct stat *info)
{
	if (!view)
		return reopen_if_regular(open(path, O_PATH | O_CLOEXEC), info);
	return (view->uid == geteuid() ? open_within : open_as_user)(view, path, info);
}
