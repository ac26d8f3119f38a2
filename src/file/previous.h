/* --previous: sets the recording of an earlier start aside, and removes only what has expired. */
#pragma once

#include <stdint.h>

/*
 * If `path` holds any interval, it gets `name` in its directory, and the file of that name becomes
 * NAME.~N~. Such a file goes once later ones hold `keep_ns`, unless that is 0. Logs the cause and
 * returns a negative errno on failure.
 */
int previous_rotate(const char *path, const char *name, uint64_t keep_ns);
