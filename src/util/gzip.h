/* Writing gzip members, and their checksum. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* fclose() ends the member. The uncompressed size is added to `text_bytes`, which may be NULL. */
FILE *gzip_begin(FILE *out, int level, size_t *text_bytes);

/* gzip's CRC-32 of a part of a file. It stops early at the end of the file. */
uint32_t gzip_crc(int fd, off_t at, off_t end);
