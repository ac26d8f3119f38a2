/* Turns a process's arguments, as its memory holds them, into one line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Joins the arguments with spaces. If `is_cut`, some are missing after KW_CMDLINE_HEAD bytes.
 * Returns NULL if there are none, and otherwise text to free.
 */
char *cmdline_text(const char *arguments, size_t size, bool is_cut);

/* The same from /proc, cut as the kernel side cuts it. It waits for the process's mmap lock. */
char *cmdline_read(int pid);
