/*
 * The lines of a file that is plain or gzip. zlib's own gzread() takes a damaged member for the end
 * of the file, so this tells a file that was cut off from one that is damaged.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

#define LONGEST_LINE_MIB 128

enum lines_status {
	LINES_WHOLE,
	LINES_UNFINISHED, /* the last one, with no newline */
	LINES_END,
	LINES_CUT, /* the end, inside a gzip member */
	LINES_DAMAGED,
	LINES_TOO_LONG,
	LINES_UNREADABLE,
};

struct lines {
	int fd;
	uint64_t number;     /* of the last line */
	uint64_t bytes_read; /* from the file */
	uint64_t limit;
	const char *problem; /* of a file that is damaged or unreadable */

	enum lines_status ending; /* LINES_WHOLE until there is no more to read */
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

/* The text read so far, which is at least a few bytes unless the file has none. */
const char *lines_peek(struct lines *lines, size_t *length);

/* A line ends in a NUL in place of its newline, and lasts until the next call. */
enum lines_status lines_next(struct lines *lines, char **line, size_t *length);

/* The place in the file, if it is between two members and every line is taken; or else -1. */
off_t lines_between_members(const struct lines *lines);

/* From such a place to another. */
void lines_jump(struct lines *lines, off_t to);

/* After a line that makes no sense: reads to the member's checksum. LINES_WHOLE if that holds. */
enum lines_status lines_verify(struct lines *lines);

void lines_close(struct lines *lines);
