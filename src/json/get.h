/* Reads the values that put.h writes. Strings that these functions return stay in the line's text.
 */
#pragma once

#include "model/dimension.h"
#include "json/scan.h"

/* Returns the wall clock in nanoseconds. */
uint64_t json_get_date(struct scan *scan);

/* A list of names, as a mask. `names` ends in NULL, and other names are ignored. */
unsigned int json_get_bits(struct scan *scan, const char *const *names);
unsigned int json_get_dimensions(struct scan *scan, enum dimension_use use);

/* The place of a word in `names`, or `count` if it is not there. */
size_t json_word_index(struct word word, const char *const *names, size_t count);
