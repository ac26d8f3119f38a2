/* Opens files whose paths, and perhaps whose bytes, another user chose. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* A user's view of the file system. */
struct fs_view {
	int root_fd; /* or -1 for our own root */
	uid_t uid;
	gid_t gid;
	bool no_symlinks; /* a symlink in the path can only have been planted */
};

/*
 * Returns a descriptor of a regular file, or -1: opening a device or a FIFO can act or block. With
 * a view, it uses the view's credentials, and stays inside its root. See also opener.h.
 */
int foreign_open(const struct fs_view *view, const char *path, struct stat *info);
