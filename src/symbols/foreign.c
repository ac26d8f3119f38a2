#include "symbols/foreign.h"

#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdatomic.h>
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

int foreign_open(const char *path, struct stat *info)
{
	return reopen_if_regular(open(path, O_PATH | O_CLOEXEC), info);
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
	static atomic_flag warned = ATOMIC_FLAG_INIT;

	if (fd < 0 && errno == ENOSYS && !atomic_flag_test_and_set(&warned))
		log_note(
			"openat2 is blocked, so JIT maps, debug files and the files of processes that have exited give no names. Under systemd, set DynamicUser=no.");
	return reopen_if_regular(fd, info);
}

/*
 * The raw syscalls change only this thread, unlike the C library's setgroups(). Without privilege
 * they fail, but then our own credentials are only a user's anyway.
 */
static int open_as_user(const struct fs_view *view, const char *path, struct stat *info)
{
	int count = getgroups(0, NULL), fd;
	autofree gid_t *groups = mem_alloc(count, sizeof(*groups));
	gid_t gid = setfsgid(view->gid);
	uid_t uid = setfsuid(view->uid);

	count = getgroups(count, groups);
	syscall(SYS_setgroups, 0, NULL);
	fd = open_within(view, path, info);
	syscall(SYS_setgroups, count, groups);
	setfsuid(uid);
	setfsgid(gid);
	return fd;
}

int foreign_open_as(const struct fs_view *view, const char *path, struct stat *info)
{
	return (view->uid == geteuid() ? open_within : open_as_user)(view, path, info);
}
