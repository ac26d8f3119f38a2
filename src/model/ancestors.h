/*
 * A process's ancestors, as text that travels with each of its rows: "812:gunicorn/1:systemd". Any
 * window of a recording can then answer --tree, although an ancestor that sleeps has no row in it.
 */
#pragma once

#include <stdbool.h>

/* The ancestors of a child of this process, whose own may be NULL. To be freed. */
char *ancestors_extend(const char *ancestors, int pid, const char *name);

/* Whether some are left out, since the chain was too long. `ancestors` may be NULL. */
bool ancestors_are_cut(const char *ancestors);

/* Whether `test` holds for any of them. `ancestors` may be NULL. */
bool ancestors_any(const char *ancestors, bool (*test)(int pid, const char *name, const void *),
		   const void *context);
