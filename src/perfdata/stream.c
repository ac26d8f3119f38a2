#include "perfdata/stream.h"

#include "util/mem.h"

#include <errno.h>
#include <unistd.h>

#define BLOCK_BYTES (256 << 10)
#define LONGEST_RECORD UINT16_MAX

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

/* For a buffer that has less than one record. Afterwards the rest of that fits. */
static void make_room(struct buffer *buffer)
{
	struct buffer old = *buffer;

	if (old.block && old.begin + LONGEST_RECORD < BLOCK_BYTES)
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

/* Nothing says where the record after a damaged one begins. */
static void give_up(struct stream *stream)
{
	stream->ends_early = true;
	stream->left = 0;
	stream->plain.begin = stream->plain.end;
	stream->inflated.begin = stream->inflated.end;
	stream->packed = (ZSTD_inBuffer){ 0 };
	stream->may_hold_more = false;
}

static inline bool take_record(struct stream *stream, struct buffer *buffer, struct record *record)
{
	if (buffer->end - buffer->begin < sizeof(record->header))
		return false;
	*record = record_at(buffer->block->bytes + buffer->begin, buffer->block);
	if (record->header.size < sizeof(record->header) || !record->header.type) {
		give_up(stream);
		return false;
	}
	if (record->header.size > buffer->end - buffer->begin)
		return false;
	buffer->begin += record->header.size;
	return true;
}

/* The pieces are of one zstd stream, and a record may span two of them. */
static void inflate_more(struct stream *stream)
{
	ZSTD_outBuffer out;

	make_room(&stream->inflated);
	out = (ZSTD_outBuffer){ stream->inflated.block->bytes, BLOCK_BYTES, stream->inflated.end };
	stream->zstd = stream->zstd ?: mem_check(ZSTD_createDStream());
	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed))) {
		give_up(stream);
		return;
	}
	stream->inflated.end = out.pos;
	stream->may_hold_more = out.pos == out.size;
}

static bool begin_slice(struct stream *stream, const struct record *record)
{
	struct bytes body = record_body(record);

	if (record->header.type == RECORD_COMPRESSED2)
		body = bytes_part(&body, bytes_u64(&body));
	else if (record->header.type != RECORD_COMPRESSED)
		return false;
	stream->packed = (ZSTD_inBuffer){ body.at, body.left, 0 };
	return true;
}

/*
 * In a pipe, ChromeOS's perf 3.x wrote each feature as a record, with the numbers from 69 on, which
 * perf later gave to others. Its version string has the number of AUXTRACE but not that size, and
 * comes before those that would pass for compressed data.
 */
static bool is_chrome_os_feature(struct stream *stream, const struct record *record)
{
	stream->is_chrome_os |= record->header.type == RECORD_AUXTRACE &&
				record->header.size != AUXTRACE_RECORD_BYTES;
	return stream->is_chrome_os && record->header.type > RECORD_FINISHED_ROUND;
}

bool stream_next(struct stream *stream, struct record *record)
{
	while (!take_record(stream, &stream->inflated, record)) {
		if (stream->packed.pos < stream->packed.size || stream->may_hold_more) {
			inflate_more(stream);
		} else if (take_record(stream, &stream->plain, record)) {
			if (!is_chrome_os_feature(stream, record) && !begin_slice(stream, record))
				return true;
		} else if (!read_more(stream)) {
			stream->ends_early |= stream->plain.begin < stream->plain.end ||
					      stream->inflated.begin < stream->inflated.end;
			return false;
		}
	}
	/* perf packs only the kernel's records, and a payload could not follow one in here. */
	if (record->header.type == RECORD_TRACING_DATA || record->header.type == RECORD_AUXTRACE) {
		give_up(stream);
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
	block_put(stream->inflated.block);
	ZSTD_freeDStream(stream->zstd);
}
