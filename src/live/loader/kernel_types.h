/*
 * Extracts the few kernel types that the programs use, so that libbpf need not search all of BTF.
 * This takes 22% off the time to load `top` (tests/bench/libraries).
 */
#pragma once

#include <stdbool.h>

#define TRACEPOINT_PREFIX "btf_trace_"
#define ITERATOR_PREFIX "bpf_iter_"

struct btf;

/*
 * Returns the kernel types that are named in `ours`, the types that those embed, and a list
 * of the tracepoints and iterators. Also writes them to `fd`. Returns NULL if the kernel has no
 * BTF.
 */
struct btf *kernel_types_pick(const struct btf *ours, int fd);

bool kernel_has_field(const struct btf *kernel, const char *structure, const char *field);

/* The id in the kernel's BTF by which a program names a tracepoint or an iterator, or 0. */
unsigned int kernel_attach_id(const struct btf *kernel, const char *prefix, const char *name);
bool kernel_has_tracepoint(const struct btf *kernel, const char *tracepoint);
