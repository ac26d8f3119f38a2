/* Symbolizes addresses of the kernel that a perf.data was recorded on, which may not be ours. */
#pragma once

#include "symbols/kallsyms.h"
#include "symbols/recorded.h"

/* Where symbols may come from, in the order in which they are tried. */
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
	const char *anchor; /* the symbol that locates the kernel; NULL if addresses were hidden */
	uint64_t anchor_at;
	uint64_t end;

	struct kallsyms tables[KERNEL_SOURCES];
	bool tried[KERNEL_SOURCES];
};

/* `module` is NULL for the kernel image. For a module, `address` is relative to its start. */
struct frame kernel_frame(struct kernel *kernel, const struct object *module, uint64_t address);

/* Whether the same build runs now: by its build id, or without one by its release. */
bool kernel_build_is_running(const struct kernel *kernel);

/* Whether the recorded kernel runs now, at the same address. Only root can tell. */
bool kernel_is_running(struct kernel *kernel);
void kernel_release(struct kernel *kernel);
