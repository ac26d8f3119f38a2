/* Turns a process's arguments, as its memory holds them, into one line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Joins them with spaces, into text to free. If `is_cut`, some are missing after its head. */
char *cmdline_text(const char *arguments, size_t size, bool is_cut);

/* The same from /proc, cut in the same way; or NULL. It waits for the process's mmap lock. */
char *cmdline_read(int pid);
