/* Extracts the few kernel types that the programs use, since searching all of BTF is slow. */
#pragma once

#include <stdbool.h>

struct btf;

/*
 * Returns the kernel types that are named in `ours`, the types that those embed, and the
 * tracepoints. Also writes them to `fd`. Returns NULL if the kernel has no BTF.
 */
struct btf *kernel_types_pick(const struct btf *ours, int fd);

bool kernel_has_field(const struct btf *kernel, const char *structure, const char *field);
bool kernel_has_tracepoint(const struct btf *kernel, const char *tracepoint);
