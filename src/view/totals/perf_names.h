/* What `perf kwork` calls a row. */
#pragma once

#include "model/row.h"

/* Like "(s)NET_RX:3", cut as perf cuts it. Escaped, and to be freed. */
char *perf_name(const struct row *row);

/* Seconds and microseconds, right-aligned. */
struct short_text perf_timestamp(uint64_t ns);
