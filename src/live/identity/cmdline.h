/* Turns a process's arguments, as its memory holds them, into one line. */
#pragma once

#include <stddef.h>

#define MAX_CMDLINE_BYTES 1024

/*
 * Joins the arguments with spaces. A line that would be too long first loses options, from its
 * left, so that the names of files survive. Returns NULL if there are none; otherwise to be freed.
 */
char *cmdline_text(const char *arguments, size_t size);
