/* Finds a separate debug file. libdw's search would open any path that a .gnu_debuglink names. */
#pragma once

#include "symbols/object.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct debug_link {
	const struct object *object;
	const char *from;     /* the path of the file that contains the link */
	const char *name;     /* or NULL */
	const char *build_id; /* the debug file must match this, or if it is empty, the CRC */
	uint32_t crc;
};

/* Returns a descriptor, and a path that is to be freed; or -1. */
int debug_file_open(const struct debug_link *link, char **path);
