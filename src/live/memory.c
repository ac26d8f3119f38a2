#include "live/memory.h"

#include "live/cgroups.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* What the process still takes after this check, most of it while the programs load. */
#define PROCESS_BYTES (24 << 20)

/* The rest of the first line that starts with `label`. To be freed; or NULL. */
static char *find_line(const char *directory, const char *name, const char *label)
{
	autofree char *path = mem_format("%s/%s", directory, name);
	autofree char *line = NULL;
	FILE *file = fopen(path, "re");
	char *found = NULL;
	size_t size;

	if (!file)
		return NULL;
	while (!found && getline(&line, &size, file) > 0) {
		*strchrnul(line, '\n') = '\0';
		if (text_starts_with(line, label))
			found = mem_strdup(line + strlen(label));
	}
	fclose(file);
	return found;
}

/* 0 for "max", and if there is none. */
static uint64_t find_number(const char *directory, const char *name, const char *label)
{
	autofree char *text = find_line(directory, name, label);

	return text ? strtoull(text, NULL, 10) : 0;
}

/* Cached files give way. */
static uint64_t room_in(const char *directory)
{
	uint64_t most = find_number(directory, "memory.max", "");
	uint64_t used = find_number(directory, "memory.current", "");

	if (!most)
		return UINT64_MAX;
	used -= MIN(used, find_number(directory, "memory.stat", "active_file ") +
				  find_number(directory, "memory.stat", "inactive_file "));
	return most - MIN(most, used);
}

/* Returns the cgroup whose limit is the nearest, to be freed; or NULL for the machine's own. */
static char *find_room(uint64_t *room)
{
	autofree char *path = find_line("/proc/self", "cgroup", "0::");
	char *tightest = NULL;

	*room = find_number("/proc", "meminfo", "MemAvailable:") << 10 ?: UINT64_MAX;
	for (char *end = path ? strchr(path, '\0') : NULL; end; end = strrchr(path, '/')) {
		autofree char *directory = NULL;

		*end = '\0';
		directory = cgroup_directory(path);
		if (directory && room_in(directory) < *room) {
			*room = room_in(directory);
			free(tightest);
			tightest = mem_strdup(*path ? path : "/");
		}
	}
	return tightest;
}

int memory_check(uint64_t table_bytes, uint64_t *spare)
{
	uint64_t needed = table_bytes + PROCESS_BYTES, room;
	autofree char *cgroup = find_room(&room);

	*spare = room - MIN(room, needed);
	if (needed <= room)
		return 0;
	log_error("this needs at least %" PRIu64 " MiB of memory, and %s%s has %" PRIu64
		  " left; %s, or lower the sizes of the tables (see --help)",
		  needed >> 20, cgroup ? "cgroup " : "the machine", cgroup ?: "", room >> 20,
		  cgroup ? "raise its memory.max, run outside it" : "free some");
	return -ENOMEM;
}
