#include "file/lines.h"

#include "util/mem.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define CHUNK_BYTES (256 << 10)
#define GZIP_ONLY (MAX_WBITS + 16)
#define GZIP_FIRST_BYTE 0x1f
#define BYTES_TO_PEEK 16

/* Returns false at the end of the file. */
static bool have_input(struct lines *lines)
{
	ssize_t got;

	if (lines->stream.avail_in)
		return true;
	got = read(lines->fd, lines->input,
		   MIN(sizeof(lines->input), lines->limit - lines->bytes_read));
	if (got < 0) {
		lines->ending = LINES_UNREADABLE;
		lines->problem = strerror(errno);
	}
	lines->stream.next_in = lines->input;
	lines->stream.avail_in = MAX(got, 0);
	lines->bytes_read += lines->stream.avail_in;
	return got > 0;
}

void lines_open(struct lines *lines, int fd, uint64_t limit)
{
	*lines = (struct lines){ .fd = fd, .limit = limit };
	lines->gzip = have_input(lines) && *lines->input == GZIP_FIRST_BYTE;
	mem_check(inflateInit2(&lines->stream, GZIP_ONLY) == Z_OK ? lines : NULL);
}

/* After a power cut, a file can end in zeros where its last data should be. */
static bool only_zeros_follow(struct lines *lines)
{
	z_stream *stream = &lines->stream;

	if (stream->next_in > lines->input && stream->next_in[-1])
		return false;
	for (; have_input(lines); stream->avail_in--) {
		if (*stream->next_in++)
			return false;
	}
	return true;
}

/* Stops at a member's end, so that the buffered lines never come from two members. */
static void inflate_chunk(struct lines *lines)
{
	z_stream *stream = &lines->stream;
	int result;

	stream->next_out = (unsigned char *)lines->text + lines->end;
	stream->avail_out = CHUNK_BYTES;
	result = inflate(stream, Z_NO_FLUSH);
	lines->end += CHUNK_BYTES - stream->avail_out;
	lines->in_member = result != Z_STREAM_END;
	if (result == Z_STREAM_END) {
		inflateReset(stream);
	} else if (result == Z_BUF_ERROR && !lines->ending) {
		lines->ending = LINES_TRUNCATED;
	} else if (result != Z_OK && !lines->ending) {
		lines->problem = stream->msg ?: zError(result);
		lines->ending = only_zeros_follow(lines) ? LINES_TRUNCATED : LINES_DAMAGED;
	}
}

static void copy_chunk(struct lines *lines)
{
	memcpy(lines->text + lines->end, lines->stream.next_in, lines->stream.avail_in);
	lines->end += lines->stream.avail_in;
	lines->stream.avail_in = 0;
}

static void make_room(struct lines *lines)
{
	if (lines->begin) {
		lines->end -= lines->begin;
		lines->searched -= lines->begin;
		memmove(lines->text, lines->text + lines->begin, lines->end);
		lines->begin = 0;
	}
	if (lines->end + CHUNK_BYTES >= lines->capacity) {
		lines->capacity = 2 * (lines->end + CHUNK_BYTES);
		lines->text = mem_check(realloc(lines->text, lines->capacity));
	}
}

static void fill(struct lines *lines)
{
	make_room(lines);
	if (!have_input(lines) && !lines->in_member)
		lines->ending = lines->ending ?: LINES_END;
	else if (lines->gzip)
		inflate_chunk(lines);
	else
		copy_chunk(lines);
}

const char *lines_peek(struct lines *lines, size_t *length)
{
	make_room(lines);
	while (lines->end < BYTES_TO_PEEK && !lines->ending)
		fill(lines);
	*length = lines->end;
	return lines->text;
}

static void take_line(struct lines *lines, char *end, char **line, size_t *length)
{
	*end = '\0';
	*line = lines->text + lines->begin;
	*length = end - *line;
	lines->searched = lines->begin = MIN(lines->begin + *length + 1, lines->end);
	lines->number++;
}

enum lines_status lines_next(struct lines *lines, char **line, size_t *length)
{
	while (lines->ending <= LINES_TRUNCATED) {
		size_t unsearched = lines->end - lines->searched;
		char *newline =
			unsearched ? memchr(lines->text + lines->searched, '\n', unsearched) : NULL;

		if (newline || (lines->ending && lines->begin < lines->end)) {
			take_line(lines, newline ?: lines->text + lines->end, line, length);
			return newline ? LINES_OK : LINES_UNFINISHED;
		}
		lines->searched = lines->end;
		if (lines->ending)
			break;
		if (lines->end - lines->begin > MAX_LINE_BYTES)
			lines->ending = LINES_TOO_LONG;
		else
			fill(lines);
	}
	return lines->ending;
}

off_t lines_between_members(const struct lines *lines)
{
	if (!lines->gzip || lines->in_member || lines->ending || lines->begin < lines->end)
		return -1;
	return MAX(lseek(lines->fd, 0, SEEK_CUR) - (off_t)lines->stream.avail_in, -1);
}

void lines_jump(struct lines *lines, off_t to)
{
	lines->bytes_read = lseek(lines->fd, to, SEEK_SET);
	lines->stream.avail_in = 0;
}

enum lines_status lines_verify(struct lines *lines)
{
	for (size_t chunks = 0;
	     lines->in_member && !lines->ending && chunks < MAX_LINE_BYTES / CHUNK_BYTES;
	     chunks++) {
		lines->searched = lines->begin = lines->end;
		fill(lines);
	}
	return lines->ending == LINES_END ? LINES_OK : lines->ending;
}

void lines_close(struct lines *lines)
{
	inflateEnd(&lines->stream);
	free(lines->text);
	close(lines->fd);
}
