/* Finds a separate debug file. libdw's own search would open whatever a link in a file names. */
#pragma once

#include "symbols/object.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct debug_link {
	const char *beside;   /* the path of the file that has the link */
	const char *name;     /* or NULL */
	const char *build_id; /* that the debug file must have; if empty, it must have the CRC */
	uint32_t crc;
};

/* Returns a descriptor, and a path that is to be freed; or -1. */
int debug_file_open(const struct object *object, const struct debug_link *link, char **path);
