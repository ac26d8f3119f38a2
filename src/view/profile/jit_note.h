/* Tells how to get names for JIT code that has none. */
#pragma once

#include "data/profile/profile.h"

/* Logs a note for each runtime that takes a visible share of the profile. Returns whether any did.
 */
bool jit_note_log(const struct profile *profile);
