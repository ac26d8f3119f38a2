/* Gives each BPF map the size that a configuration needs. One that is not used keeps one entry. */
#pragma once

#include "model/filter.h"
#include "shared/tables.h"

struct kwork;

void maps_size(struct kwork *skel, const struct kw_config *config, const struct filter *filter);

/* About what they will take in the kernel. */
uint64_t maps_bytes(const struct kwork *skel);
