/* Reads and decompresses the records of one file or pipe, in the order they were written. */
#pragma once

#include "util/bytes.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <zstd.h>

/* perf's own records. The kernel's have lower numbers. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

/* Of an AUXTRACE record, without its payload. */
#define AUXTRACE_RECORD_BYTES 48

#define STREAM_TO_END UINT64_MAX

/* Records are not copied. They stay in the block that they were read into, which is refcounted. */
struct block {
	size_t refcount;
	uint8_t bytes[];
};

struct record {
	struct perf_event_header header;
	const uint8_t *start; /* of the header; not aligned */
	struct block *block;
};

struct buffer {
	struct block *block;
	size_t begin;
	size_t end;
};

struct stream {
	int fd;
	uint64_t left;	     /* bytes to read, or STREAM_TO_END */
	uint64_t bytes_read; /* so far */
	bool ends_early;     /* truncated, or damaged from some point on */
	int error;	     /* errno of a read that failed */
	bool is_chrome_os;   /* see is_chrome_os_feature() */

	struct buffer plain;
	struct buffer decompressed;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer compressed; /* in `plain` */
	bool zstd_has_more;	  /* the last call filled zstd's output buffer */
};

/* Reads `size` bytes from the current offset of `fd`, after `taken`, which was read earlier. */
void stream_open(struct stream *stream, int fd, uint64_t size, struct bytes taken);

/* Returns false at the end. The record is valid until the next call, or while its block is held. */
bool stream_next(struct stream *stream, struct record *record);

/* Consumes the payload that follows some records, and copies it to `to` unless that is NULL. */
void stream_take_payload(struct stream *stream, uint64_t size, FILE *to);

/* Leaves the descriptor open. */
void stream_close(struct stream *stream);

void block_put(struct block *block);

static inline struct record record_at(const uint8_t *start, struct block *block)
{
	struct record record = { .start = start, .block = block };

	memcpy(&record.header, start, sizeof(record.header));
	return record;
}

static inline struct bytes record_body(const struct record *record)
{
	return bytes_of(record->start + sizeof(record->header),
			record->header.size - sizeof(record->header));
}
