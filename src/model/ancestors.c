#include "model/ancestors.h"

#include "util/mem.h"

/* A chain of forks can be endless. Beyond this length it loses the ancestors in its middle. */
#define MAX_BYTES 1024

/* Stands for the ancestors that were dropped. No process has the id 0. */
#define CUT "0:[cut]/"

char *ancestors_extend(const char *ancestors, int pid, const char *name)
{
	autofree char *parent = mem_format("%d:%s", pid, name);
	const char *kept = ancestors;

	for (char *slash = parent; (slash = strchr(slash, '/'));)
		*slash = '_';
	if (!ancestors)
		return mem_strdup(parent);
	while (strlen(kept) > MAX_BYTES && strchr(kept, '/'))
		kept = strchr(kept, '/') + 1;
	return mem_format("%s/%s%s", parent, kept != ancestors && !strstr(kept, CUT) ? CUT : "",
			  kept);
}

bool ancestors_are_cut(const char *ancestors)
{
	return ancestors && strstr(ancestors, "/" CUT);
}

bool ancestors_any(const char *ancestors, bool (*test)(int pid, const char *name, const void *),
		   const void *context)
{
	autofree char *copy = ancestors ? mem_strdup(ancestors) : NULL;

	for (char *rest = copy; rest;) {
		char *name;
		int pid = (int)strtol(strsep(&rest, "/"), &name, 10);

		if (test(pid, name + (*name == ':'), context))
			return true;
	}
	return false;
}
