/* The few of the kernel's types that the programs use. Searching all of them is most of a start. */
#pragma once

#include <stdbool.h>

struct btf;

/*
 * Those that have the name of one in `ours`, with what they hold by value, and the tracepoints.
 * Also writes them to `fd`. Returns NULL if the kernel has no BTF.
 */
struct btf *kernel_types_pick(const struct btf *ours, int fd);

bool kernel_has_field(const struct btf *kernel, const char *structure, const char *field);
bool kernel_has_tracepoint(const struct btf *kernel, const char *tracepoint);
