/* The names of a recording's saves, and the cap on their total size. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For flight.kwork, a free path like flight-20260131T120000Z-wait.kwork. The caller frees it. */
char *save_files_new_path(const char *recording, uint64_t wall_ns, const char *reason);

/* Whether a file can be created beside the recording. If not, errno says why. */
bool save_files_can_create(const char *recording);

/* The bytes that are free beside the recording, or UINT64_MAX if that is not known. */
uint64_t save_files_room(const char *recording);

/*
 * Deletes the oldest saves, except `newest`, until all fit in `max_bytes`. Returns how many it
 * deleted. A file counts only if its header says that it was saved under the name that it has, and
 * it has no other link.
 */
unsigned int save_files_trim(const char *recording, const char *newest, uint64_t max_bytes);
