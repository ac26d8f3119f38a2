#include "symbols/foreign.h"

#include "util/log.h"
#include "util/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdatomic.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Closes `place`, which is only a path. */
static int open_if_regular(int place, struct stat *info)
{
	autofree char *again = mem_format("/proc/self/fd/%d", place);
	int fd = -1;

	if (place < 0)
		return -1;
	if (!fstat(place, info) && S_ISREG(info->st_mode))
		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(place);
	return fd;
}

int foreign_open(const char *path, struct stat *info)
{
	return open_if_regular(open(path, O_PATH | O_CLOEXEC), info);
}

static int open_within(const struct viewer *viewer, const char *path, struct stat *info)
{
	bool confined = viewer->root_fd >= 0;
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = (viewer->no_links ? RESOLVE_NO_SYMLINKS : RESOLVE_NO_MAGICLINKS) |
			   (confined ? RESOLVE_IN_ROOT : 0),
	};
	int place = (int)syscall(SYS_openat2, confined ? viewer->root_fd : AT_FDCWD, path, &how,
				 sizeof(how));
	static atomic_flag said = ATOMIC_FLAG_INIT;

	if (place < 0 && errno == ENOSYS && !atomic_flag_test_and_set(&said))
		log_note("openat2 is blocked, so JIT maps, debug files and the files of processes "
			 "that have exited give no names. Under systemd, set DynamicUser=no.");
	return open_if_regular(place, info);
}

/*
 * These calls change this thread alone, which the C library's setgroups() would not. Without the
 * privilege they change nothing, and our own rights are then no more than a user's.
 */
static int open_with_rights_of(const struct viewer *viewer, const char *path, struct stat *info)
{
	int count = getgroups(0, NULL), fd;
	autofree gid_t *groups = mem_alloc(count, sizeof(*groups));
	gid_t gid = setfsgid(viewer->gid);
	uid_t uid = setfsuid(viewer->uid);

	count = getgroups(count, groups);
	syscall(SYS_setgroups, 0, NULL);
	fd = open_within(viewer, path, info);
	syscall(SYS_setgroups, count, groups);
	setfsuid(uid);
	setfsgid(gid);
	return fd;
}

int foreign_open_as(const struct viewer *viewer, const char *path, struct stat *info)
{
	return (viewer->uid == geteuid() ? open_within : open_with_rights_of)(viewer, path, info);
}
