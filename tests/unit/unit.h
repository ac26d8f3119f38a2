/* cmocka, and the seeded random numbers that the property tests share. */
#pragma once

#include "data/blame/blame.h"
#include "data/events/events.h"
#include "data/profile/profile.h"
#include "data/totals.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

void random_seed(unsigned int seed);

/* From 0 to below `limit`. */
uint64_t random_below(uint64_t limit);

/* As likely in each power of two, from 2^min_bits to below 2^max_bits. */
uint64_t random_duration(unsigned int min_bits, unsigned int max_bits);

/* Of these durations, each starting at its own index. */
struct stats *stats_of(const uint64_t *durations, size_t count);
