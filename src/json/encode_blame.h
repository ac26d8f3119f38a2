/* The members of a window that hold its blame. */
#pragma once

#include "model/blame.h"

#include <stdio.h>

struct json_object;

void json_put_culprit_keys(struct json_object *object, const struct row *culprit);

/* With the comma before them. Writes at most `most` victims, and as many culprits of each. */
void json_write_blame(FILE *out, const struct blame *blame, size_t max);
