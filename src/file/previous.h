/* --previous: sets the recording of an earlier start aside, and removes only what has expired. */
#pragma once

#include <stdint.h>

/*
 * If `path` holds any interval, renames it to `name` in its directory. An existing file of that
 * name becomes the backup NAME.~N~. A backup is removed once the later files hold `keep_ns`, unless
 * that is 0. Together they are cut to their last `keep_bytes`, unless that is 0. Logs the cause and
 * returns a negative errno on failure.
 */
int previous_rotate(const char *path, const char *name, uint64_t keep_ns, uint64_t keep_bytes);
