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

/* Returns a descriptor of a regular file, or -1. Opening a device or a FIFO can act or block. */
int foreign_open(const char *path, struct stat *info);

/* Like foreign_open(), with the view's credentials, and confined to its root. */
int foreign_open_as(const struct fs_view *view, const char *path, struct stat *info);
