/* Sizes the BPF maps for a configuration. An unused map keeps one entry. */
#pragma once

#include "model/filter.h"
#include "shared/tables.h"

struct kwork;

void maps_size(struct kwork *skel, const struct kw_config *config, const struct filter *filter);

/* Estimates the kernel memory that the maps will take. */
uint64_t maps_bytes(const struct kwork *skel);
