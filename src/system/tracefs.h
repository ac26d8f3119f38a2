/* The tracepoints of the running kernel, as tracefs lists them. It need not be mounted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tracefs {
	int root;
	char **names; /* each is SYSTEM:NAME */
	size_t count;
};

#define scoped_tracefs __attribute__((cleanup(tracefs_close))) struct tracefs

/* The result has no names if tracefs cannot be read. */
struct tracefs tracefs_open(void);
void tracefs_close(struct tracefs *tracefs);

struct tracefs_event {
	uint64_t id;   /* the config of a perf event; 0 if it cannot be read */
	bool is_probe; /* someone added it as a kprobe or a uprobe */
};

/* Takes one of the names. */
struct tracefs_event tracefs_describe(const struct tracefs *tracefs, const char *name);
