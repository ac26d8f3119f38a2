/* One save that is to be written: its incident, and the part of the recording to copy. */
#pragma once

#include "cmd/triggers/incident.h"
#include "util/mem.h"
#include "util/names.h"

struct save {
	struct incident incident;
	struct names names; /* owns the incident's strings, and `recording` */
	uint64_t wall_ns;   /* at the incident's start */

	const char *recording; /* its path when the save became due */
	const char *boot;
	uint64_t from_ns; /* monotonic; the first window is the one that has this time */
	uint64_t to_ns;	  /* the end of the last window */
};

static inline void save_free(void *save)
{
	if (save)
		names_free(&((struct save *)save)->names);
	free(save);
}
