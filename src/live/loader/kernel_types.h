/*
 * Extracts the few kernel types that the programs use, so that libbpf need not search all of BTF.
 * This takes 22% off the time to load `top` (tests/bench/libraries).
 */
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
