/*
 * Every file that kwork writes is opened here. The kernel follows the path, so its rules for links
 * and for other users' files apply. A file that exists stays as it was until outfile_commit().
 */
#pragma once

#include <stdbool.h>

enum outfile_flags {
	OUTFILE_REPLACE = 1 << 0, /* a regular file that exists is no error */
	OUTFILE_PRIVATE = 1 << 1, /* mode 0600 */
};

struct outfile {
	const char *path;
	int fd;	      /* to write to; a regular file is open for reading too, and locked */
	int old_fd;   /* the file that a commit will replace; or -1 */
	bool regular; /* and not the program's own standard output or error */
	bool is_new;  /* it was created, and is removed again unless it is committed */
	bool is_private;
};

/* Logs the cause and returns a negative errno on failure. */
int outfile_open(struct outfile *file, const char *path, unsigned int flags);

/* The same for a regular file that is to be changed in place or moved, and not replaced. */
int outfile_lock(struct outfile *file, const char *path);

/* Puts what has been written at the path. Writing may go on. Returns 0 or a negative errno. */
int outfile_commit(struct outfile *file);

/* Undoes what is not committed, and leaves `fd` to the caller. */
void outfile_release(struct outfile *file);

/* The same, and closes `fd`. Returns 0 or a negative errno. */
int outfile_close(struct outfile *file);

/* Whether the path still leads to this open file. */
bool path_names_file(const char *path, int fd);

/* The path if nothing has that name, or else the first free one of NAME-2.END... To be freed. */
char *path_unused(const char *path);

/*
 * Opens the directory that has the very file which the kernel let us open, so that a link that has
 * changed since cannot steer a rename. `name` is its name there, to be freed. Returns -1 if the
 * path no longer leads to that file.
 */
int path_open_directory(const char *path, int fd, char **name);

/* Gives a file the owner, group and mode of another, as far as that is allowed. */
void file_copy_rights(int from, int to);

/* Appends from the start of one file at the position of another. Returns 0 or a negative errno. */
int file_copy(int from, int to);
