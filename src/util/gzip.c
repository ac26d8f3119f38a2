#include "util/gzip.h"

#include "util/mem.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define DEFAULT_MEM_LEVEL 8

struct gzip {
	z_stream stream;
	FILE *out;
	size_t *text_bytes;
};

/* The caller sees a failed write in ferror() of the output stream. */
static void deflate_all(struct gzip *gzip, int flush)
{
	unsigned char chunk[BUFSIZ];

	do {
		gzip->stream.next_out = chunk;
		gzip->stream.avail_out = sizeof(chunk);
		deflate(&gzip->stream, flush);
		fwrite(chunk, 1, sizeof(chunk) - gzip->stream.avail_out, gzip->out);
	} while (!gzip->stream.avail_out);
}

static ssize_t gzip_write(void *cookie, const char *bytes, size_t size)
{
	struct gzip *gzip = cookie;

	if (gzip->text_bytes)
		*gzip->text_bytes += size;
	gzip->stream.next_in = (const unsigned char *)bytes;
	gzip->stream.avail_in = size;
	deflate_all(gzip, Z_NO_FLUSH);
	return (ssize_t)size;
}

static int gzip_close(void *cookie)
{
	struct gzip *gzip = cookie;

	deflate_all(gzip, Z_FINISH);
	deflateEnd(&gzip->stream);
	free(gzip);
	return 0;
}

FILE *gzip_begin(FILE *out, int level, size_t *text_bytes)
{
	struct gzip *gzip = mem_new(struct gzip, .out = out, .text_bytes = text_bytes);

	deflateInit2(&gzip->stream, level, Z_DEFLATED, GZIP_WINDOW_BITS, DEFAULT_MEM_LEVEL,
		     Z_DEFAULT_STRATEGY);
	mem_check(gzip->stream.state);
	return mem_check(fopencookie(
		gzip, "w", (cookie_io_functions_t){ .write = gzip_write, .close = gzip_close }));
}

uint32_t gzip_crc(int fd, off_t at, off_t end)
{
	unsigned char bytes[1 << 16];
	uint32_t crc = 0;

	for (ssize_t got;
	     at < end && (got = pread(fd, bytes, MIN((off_t)sizeof(bytes), end - at), at)) > 0;
	     at += got)
		crc = crc32(crc, bytes, got);
	return crc;
}
