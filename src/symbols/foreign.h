/* Opens files whose paths, and perhaps whose bytes, another user chose. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Whose view of the files it is. */
struct viewer {
	int root_fd; /* or -1 for our own root */
	uid_t uid;
	gid_t gid;
	bool no_links; /* the path has no symbolic link, unless someone has put one there */
};

/* These return a descriptor of a regular file, or -1. Opening a device or a FIFO can act or block.
 */
int foreign_open(const char *path, struct stat *info);

/* With that user's rights, and never by a way out of that root. */
int foreign_open_as(const struct viewer *viewer, const char *path, struct stat *info);
