#include "system/memory.h"

#include "system/cgroups.h"
#include "util/budget.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/procfile.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* What the process allocates after this check, mostly while the BPF programs load. */
#define PROCESS_BYTES (24 << 20)

/* The files of a cgroup's memory controller. */
struct controller {
	const char *v1_name;
	const char *limit;
	const char *usage;
	const char *cached[2]; /* in memory.stat */
};

static const struct controller controllers[] = {
	{ NULL, "memory.max", "memory.current", { "active_file ", "inactive_file " } },
	{ "memory",
	  "memory.limit_in_bytes",
	  "memory.usage_in_bytes",
	  { "total_active_file ", "total_inactive_file " } },
};

/* Returns 0 if there is no such line, or if it says "max". */
static uint64_t find_number(const char *directory, const char *name, const char *label)
{
	autofree char *path = mem_format("%s/%s", directory, name);
	autofree char *text = procfile_find(path, label);

	return text ? strtoull(text, NULL, 10) : 0;
}

/* The page cache counts as free. Cgroup v1 shows "no limit" as a huge limit. */
static uint64_t room_in(const struct controller *controller, const char *directory)
{
	uint64_t max = find_number(directory, controller->limit, ""), used;

	if (!max || max > INT64_MAX / 2)
		return UINT64_MAX;
	used = find_number(directory, controller->usage, "");
	for (size_t i = 0; i < ARRAY_SIZE(controller->cached); i++)
		used -= MIN(used, find_number(directory, "memory.stat", controller->cached[i]));
	return max - MIN(max, used);
}

/* Lowers `room` to what is free in our cgroup and in each of its ancestors. */
static void limit_room(const struct controller *controller, uint64_t *room, char **tightest)
{
	autofree char *path = cgroup_of_self(controller->v1_name);
	autofree char *root = path ? cgroup_directory(controller->v1_name, "") : NULL;

	for (char *end = root ? strchr(path, '\0') : NULL; end; end = strrchr(path, '/')) {
		autofree char *directory = NULL;
		uint64_t left;

		*end = '\0';
		directory = mem_format("%s%s", root, path);
		left = room_in(controller, directory);
		if (left < *room) {
			*room = left;
			free(*tightest);
			*tightest = mem_strdup(*path ? path : "/");
		}
	}
}

/* Returns the cgroup with the least free memory, to be freed; or NULL if the machine has less. */
static char *find_room(uint64_t *room)
{
	char *tightest = NULL;

	*room = find_number("/proc", "meminfo", "MemAvailable:") << 10 ?: UINT64_MAX;
	for (size_t i = 0; i < ARRAY_SIZE(controllers); i++)
		limit_room(&controllers[i], room, &tightest);
	return tightest;
}

void memory_update_budget(void)
{
	uint64_t own = find_number("/proc/self", "status", "RssAnon:") << 10, room;

	free(find_room(&room));
	budget_set_available(MIN(room, SIZE_MAX - own) + own);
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
