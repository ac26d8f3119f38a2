/* A stream that compresses into another stream, as one gzip member. */
#pragma once

#include <stdio.h>

/* fclose() ends the member. The uncompressed size is added to `text_bytes`, which may be NULL. */
FILE *gzip_begin(FILE *out, int level, size_t *text_bytes);
