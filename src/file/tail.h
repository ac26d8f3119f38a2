/* Cuts the start off a finished recording, without decoding what it keeps. */
#pragma once

#include <stdint.h>

/*
 * Replaces the file with one of at most `max_bytes`, which has its last batches of windows. Returns
 * 0, -ENODATA if no batch fits, or another negative errno. It needs that much free space.
 */
int tail_keep(const char *path, uint64_t max_bytes);
