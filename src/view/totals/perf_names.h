/* Names and timestamps as `perf kwork` prints them. */
#pragma once

#include "model/row.h"

/* Like "(s)NET_RX:3", truncated as in perf. Escaped, and to be freed. */
char *perf_name(const struct row *row);

/* Seconds and microseconds, right-aligned. */
struct short_text perf_timestamp(uint64_t ns);
