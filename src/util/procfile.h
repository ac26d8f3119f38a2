/* Reads the text files of /proc and /sys. A file that cannot be opened reads as empty. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct procfile {
	FILE *stream;
	char *line; /* the current line, without its newline */
	size_t capacity;
};

#define scoped_procfile __attribute__((cleanup(procfile_close))) struct procfile

/* On failure, `stream` is NULL and errno is set. */
struct procfile procfile_open(const char *path);
bool procfile_next(struct procfile *file);
void procfile_close(struct procfile *file);

/* Returns the rest of the first line that starts with `label`, to be freed; or NULL. */
char *procfile_find(const char *path, const char *label);
