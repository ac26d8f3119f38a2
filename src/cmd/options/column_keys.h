/* The keys by which rows must be kept apart for the chosen columns to have values. */
#pragma once

#include "cmd/options/options.h"

/* Adds them to the view's --by, and to what the request keeps. Call it after the request is made.
 */
void column_keys_add(struct options *options);
