/* The `profile` member of a window. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

/* With the comma before it. */
void json_write_profile(FILE *out, const struct profile *profile);
