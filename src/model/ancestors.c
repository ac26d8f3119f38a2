#include "model/ancestors.h"

#include "util/mem.h"

/* A chain of forks can be endless. Beyond this length it loses the ancestors in its middle. */
#define MAX_BYTES 1024

char *ancestors_extend(const char *ancestors, int pid, const char *name)
{
	autofree char *parent = mem_format("%d:%s", pid, name);

	for (char *slash = parent; (slash = strchr(slash, '/'));)
		*slash = '_';
	while (ancestors && strlen(ancestors) > MAX_BYTES && strchr(ancestors, '/'))
		ancestors = strchr(ancestors, '/') + 1;
	return mem_format("%s%s%s", parent, ancestors ? "/" : "", ancestors ?: "");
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
