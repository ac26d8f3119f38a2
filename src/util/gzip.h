/* A stream that compresses into another stream, as one gzip member. */
#pragma once

#include <stdio.h>

/* fclose() ends the member. `text_bytes`, which may be NULL, counts what goes in. */
FILE *gzip_begin(FILE *out, int level, size_t *text_bytes);
