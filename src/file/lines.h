/*
 * Reads the lines of a plain or gzip file. zlib's gzread() treats a damaged member as the end of
 * the file, whereas this reader tells a truncated file from a damaged one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

#define MAX_LINE_MIB 128
#define MAX_LINE_BYTES ((size_t)MAX_LINE_MIB << 20)

enum lines_status {
	LINES_OK,
	LINES_UNFINISHED, /* the last line, which has no newline */
	LINES_END,
	LINES_TRUNCATED, /* the file ends inside a gzip member */
	LINES_DAMAGED,
	LINES_TOO_LONG,
	LINES_UNREADABLE,
};

struct lines {
	int fd;
	uint64_t number;     /* of the last line */
	uint64_t bytes_read; /* from the file */
	uint64_t limit;
	const char *problem; /* why the file is damaged or unreadable */

	enum lines_status ending; /* LINES_OK until there is no more to read */
	bool gzip;
	bool in_member;
	z_stream stream;
	unsigned char input[1 << 16];
	char *text;
	size_t begin;	 /* of the next line */
	size_t searched; /* there is no newline from `begin` to here */
	size_t end;
	size_t capacity;
};

/* Takes over the descriptor, and reads at most `limit` bytes from it. */
void lines_open(struct lines *lines, int fd, uint64_t limit);

/* Returns the text read so far: at least 16 bytes, unless the file is shorter. */
const char *lines_peek(struct lines *lines, size_t *length);

/* The line's newline is replaced by a NUL. The line is valid until the next call. */
enum lines_status lines_next(struct lines *lines, char **line, size_t *length);

/* Returns the file offset if the reader is between two members and has no line left; else -1. */
off_t lines_between_members(const struct lines *lines);

/* Seeks from one member boundary to another. */
void lines_jump(struct lines *lines, off_t to);

/* After an invalid line, reads on to the member's checksum. Returns LINES_OK if that matches. */
enum lines_status lines_verify(struct lines *lines);

void lines_close(struct lines *lines);
