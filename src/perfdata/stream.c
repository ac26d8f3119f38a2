#include "perfdata/stream.h"

#include "util/mem.h"

#include <errno.h>
#include <unistd.h>

#define BLOCK_BYTES (256 << 10)
#define MAX_RECORD_BYTES UINT16_MAX

void block_put(struct block *block)
{
	if (block && !--block->refcount)
		free(block);
}

static struct block *block_new(size_t size)
{
	struct block *block = mem_check(malloc(sizeof(*block) + size));

	block->refcount = 1;
	return block;
}

/* Makes room for the rest of the partial record in the buffer. */
static void make_room(struct buffer *buffer)
{
	struct buffer old = *buffer;

	if (old.block && old.begin + MAX_RECORD_BYTES < BLOCK_BYTES)
		return;
	*buffer = (struct buffer){ block_new(BLOCK_BYTES), 0, old.end - old.begin };
	if (old.block)
		memcpy(buffer->block->bytes, old.block->bytes + old.begin, buffer->end);
	block_put(old.block);
}

void stream_open(struct stream *stream, int fd, uint64_t size, struct bytes taken)
{
	*stream = (struct stream){ .fd = fd, .left = size };
	if (!taken.left)
		return;
	stream->plain = (struct buffer){ block_new(MAX(taken.left, BLOCK_BYTES)), 0, taken.left };
	bytes_copy(&taken, stream->plain.block->bytes, taken.left);
}

static bool read_more(struct stream *stream)
{
	struct buffer *plain = &stream->plain;
	ssize_t got;

	if (!stream->left)
		return false;
	make_room(plain);
	got = read(stream->fd, plain->block->bytes + plain->end,
		   MIN(BLOCK_BYTES - plain->end, stream->left));
	if (got <= 0) {
		stream->error = got ? errno : 0;
		stream->ends_early |= stream->left != STREAM_TO_END;
		stream->left = 0;
		return false;
	}
	plain->end += got;
	stream->bytes_read += got;
	stream->left -= stream->left == STREAM_TO_END ? 0 : got;
	return true;
}

/* The format has no way to find the record that follows a damaged one. */
static void stop_at_damage(struct stream *stream)
{
	stream->ends_early = true;
	stream->left = 0;
	stream->plain.begin = stream->plain.end;
	stream->decompressed.begin = stream->decompressed.end;
	stream->compressed = (ZSTD_inBuffer){ 0 };
	stream->zstd_has_more = false;
}

static inline bool take_record(struct stream *stream, struct buffer *buffer, struct record *record)
{
	if (buffer->end - buffer->begin < sizeof(record->header))
		return false;
	*record = record_at(buffer->block->bytes + buffer->begin, buffer->block);
	if (record->header.size < sizeof(record->header) || !record->header.type) {
		stop_at_damage(stream);
		return false;
	}
	if (record->header.size > buffer->end - buffer->begin)
		return false;
	buffer->begin += record->header.size;
	return true;
}

/* The compressed records form one zstd stream, and a record may span two of them. */
static void decompress_more(struct stream *stream)
{
	ZSTD_outBuffer out;

	make_room(&stream->decompressed);
	out = (ZSTD_outBuffer){ stream->decompressed.block->bytes, BLOCK_BYTES,
				stream->decompressed.end };
	stream->zstd = stream->zstd ?: mem_check(ZSTD_createDStream());
	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->compressed))) {
		stop_at_damage(stream);
		return;
	}
	stream->decompressed.end = out.pos;
	stream->zstd_has_more = out.pos == out.size;
}

static bool begin_compressed(struct stream *stream, const struct record *record)
{
	struct bytes body = record_body(record);

	if (record->header.type == RECORD_COMPRESSED2)
		body = bytes_part(&body, bytes_u64(&body));
	else if (record->header.type != RECORD_COMPRESSED)
		return false;
	stream->compressed = (ZSTD_inBuffer){ body.at, body.left, 0 };
	return true;
}

/*
 * In a pipe, ChromeOS's perf 3.x wrote each feature as a record, with types from 69 up, which perf
 * later reused. Its version string has the type of AUXTRACE but another size, and precedes the
 * features that would be mistaken for compressed data.
 */
static bool is_chrome_os_feature(struct stream *stream, const struct record *record)
{
	stream->is_chrome_os |= record->header.type == RECORD_AUXTRACE &&
				record->header.size != AUXTRACE_RECORD_BYTES;
	return stream->is_chrome_os && record->header.type > RECORD_FINISHED_ROUND;
}

bool stream_next(struct stream *stream, struct record *record)
{
	while (!take_record(stream, &stream->decompressed, record)) {
		if (stream->compressed.pos < stream->compressed.size || stream->zstd_has_more) {
			decompress_more(stream);
		} else if (take_record(stream, &stream->plain, record)) {
			if (!is_chrome_os_feature(stream, record) &&
			    !begin_compressed(stream, record))
				return true;
		} else if (!read_more(stream)) {
			stream->ends_early |= stream->plain.begin < stream->plain.end ||
					      stream->decompressed.begin < stream->decompressed.end;
			return false;
		}
	}
	/* perf compresses only kernel records, so a record with a payload means damage. */
	if (record->header.type == RECORD_TRACING_DATA || record->header.type == RECORD_AUXTRACE) {
		stop_at_damage(stream);
		return false;
	}
	return true;
}

void stream_take_payload(struct stream *stream, uint64_t size, FILE *to)
{
	struct buffer *plain = &stream->plain;

	while (size && (plain->begin < plain->end || read_more(stream))) {
		size_t part = MIN(plain->end - plain->begin, size);

		if (to)
			fwrite(plain->block->bytes + plain->begin, 1, part, to);
		plain->begin += part;
		size -= part;
	}
	stream->ends_early |= size != 0;
}

void stream_close(struct stream *stream)
{
	block_put(stream->plain.block);
	block_put(stream->decompressed.block);
	ZSTD_freeDStream(stream->zstd);
}
