/* The `profile` member of a window. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

struct json_object;

struct json_object *json_encode_frame(const struct frame *frame);

/* With the comma before it. */
void json_write_profile(FILE *out, const struct profile *profile);
