/*
 * Every file that kwork writes is opened here. The kernel resolves the path, so its protections for
 * symlinks and other users' files apply. An existing file is unchanged until outfile_commit().
 */
#pragma once

#include <stdbool.h>

enum outfile_flags {
	OUTFILE_REPLACE = 1 << 0, /* allow an existing regular file */
	OUTFILE_PRIVATE = 1 << 1, /* mode 0600 */
};

struct outfile {
	const char *path;
	int fd;	      /* to write to; a regular file is open for reading too, and locked */
	int old_fd;   /* the file that a commit will replace; or -1 */
	bool regular; /* and not the program's own standard output or error */
	bool is_new;  /* created by us, and removed again unless committed */
	bool is_private;
};

/* Logs the cause and returns a negative errno on failure. */
int outfile_open(struct outfile *file, const char *path, unsigned int flags);

/* Like outfile_open(), for a regular file that will be modified in place or renamed. */
int outfile_lock(struct outfile *file, const char *path);

/* Makes the new contents visible at the path. Writing may go on. Returns 0 or a negative errno. */
int outfile_commit(struct outfile *file);

/* Discards what is not committed. The caller must still close `fd`. */
void outfile_release(struct outfile *file);

/* Like outfile_release(), and closes `fd`. Returns 0 or a negative errno. */
int outfile_close(struct outfile *file);

/* Whether the path still leads to this open file. */
bool path_names_file(const char *path, int fd);

/* Returns the path if it is free, or else the first free NAME-2.EXT, NAME-3.EXT... To be freed. */
char *path_unused(const char *path);

/*
 * Opens the directory that contains the open file `fd`, so that a symlink changed since the open
 * cannot redirect a rename. `name` is the file's name there, to be freed. Returns -1 if the path no
 * longer leads to that file.
 */
int path_open_directory(const char *path, int fd, char **name);

/* Gives a file the owner, group and mode of another, as far as that is allowed. */
void file_copy_rights(int from, int to);

/* Writes all of `from` at the current position of `to`. Returns 0 or a negative errno. */
int file_copy(int from, int to);
