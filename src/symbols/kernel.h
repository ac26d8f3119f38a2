/* Names addresses of the kernel on which a perf.data was recorded, which may not be this one. */
#pragma once

#include "symbols/kallsyms.h"
#include "symbols/recorded.h"

/* In the order in which they are tried. */
enum kernel_source {
	KERNEL_GIVEN_KALLSYMS,
	KERNEL_GIVEN_VMLINUX,
	KERNEL_CACHED,
	KERNEL_RUNNING,
	KERNEL_DEBUG_FILE,
	KERNEL_SOURCES,
};

struct kernel {
	struct recorded *recorded;
	const char *release; /* or NULL */
	const char *arch;
	const char *anchor; /* a symbol; NULL if the recorder could not see addresses */
	uint64_t anchor_at;
	uint64_t end;

	struct kallsyms tables[KERNEL_SOURCES];
	bool tried[KERNEL_SOURCES];
};

/* `module` is NULL for the kernel itself; if not, `address` is from the module's start. */
struct frame kernel_frame(struct kernel *kernel, const struct object *module, uint64_t address);

/* Whether the same build runs now: by its build id, or without one by its release. */
bool kernel_build_is_running(const struct kernel *kernel);

/* Whether it is the one that runs now, loaded at the same place. It takes root to tell. */
bool kernel_is_running(struct kernel *kernel);
void kernel_release(struct kernel *kernel);
