#include "system/memory.h"

#include "system/cgroups.h"
#include "util/budget.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* What the process still takes after this check, most of it while the programs load. */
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

/* What follows `label` on the first line that has it at its start or after a number. To be freed;
 * or NULL. */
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
		const char *start = *label == ':' ? line + strspn(line, "0123456789") : line;

		*strchrnul(line, '\n') = '\0';
		if (text_starts_with(start, label))
			found = mem_strdup(start + strlen(label));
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

/* Cached files give way. Cgroup v1 shows no limit as a huge one. */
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

static void narrow_room(const struct controller *controller, uint64_t *room, char **tightest)
{
	autofree char *label = mem_format(":%s:", controller->v1_name ?: "");
	autofree char *path = find_line("/proc/self", "cgroup", label);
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

/* Returns the cgroup whose limit is the nearest, to be freed; or NULL for the machine's own. */
static char *find_room(uint64_t *room)
{
	char *tightest = NULL;

	*room = find_number("/proc", "meminfo", "MemAvailable:") << 10 ?: UINT64_MAX;
	for (size_t i = 0; i < ARRAY_SIZE(controllers); i++)
		narrow_room(&controllers[i], room, &tightest);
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
