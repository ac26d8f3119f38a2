/* Has libbpf pass each program through the steps of code.h on its way into the kernel. */
#pragma once

#include "shared/tables.h"

struct btf;
struct kwork;

/* Call this before a skeleton is opened. Programs then have to be attached by their type. */
void specialize_init(void);

/* Like kwork__load(). `kernel` is from kernel_types_pick(). */
int specialize_load(struct kwork *skel, const struct btf *kernel);
