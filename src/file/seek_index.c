#include "file/seek_index.h"

#include "util/gzip.h"
#include "util/mem.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum field {
	FIELD_DISTANCE, /* from the start of this member */
	FIELD_END_DISTANCE,
	FIELD_FIRST,
	FIELD_FIRST_WALL,
	FIELD_LAST,
	FIELD_LAST_WALL,
	FIELD_CRC,
	FIELD_OWN_CRC, /* of the fields before it */
	FIELDS,
};

#define FIELD_BYTES (FIELDS * sizeof(uint64_t))

struct __attribute__((packed)) member {
	unsigned char head[16];
	uint64_t fields[FIELDS]; /* little-endian */
	unsigned char tail[10];
};

/* RFC 1952: a header with one subfield, "Kw"; then an empty block, and its checksum and size. */
static const struct member blank = {
	.head = { 0x1f, 0x8b, 8, 4, 0, 0, 0, 0, 0, 3, FIELD_BYTES + 4, 0, 'K', 'w', FIELD_BYTES,
		  0 },
	.tail = { 3 },
};

static uint64_t own_crc(const struct member *member)
{
	return htole64(crc32(0, member->head, offsetof(struct member, fields[FIELD_OWN_CRC])));
}

char *seek_index_blank(size_t *size)
{
	*size = sizeof(blank);
	return mem_dup(&blank, *size);
}

void seek_index_fill(int fd, off_t at, struct seek_index seek_index)
{
	const uint64_t fields[FIELDS] = { seek_index.to - at,
					  seek_index.end - at,
					  seek_index.first.monotonic_ns,
					  seek_index.first.wall_ns,
					  seek_index.last.monotonic_ns,
					  seek_index.last.wall_ns,
					  gzip_crc(fd, at + (off_t)sizeof(blank), seek_index.end) };
	struct member member = blank;

	for (enum field field = 0; field < FIELDS; field++)
		member.fields[field] = htole64(fields[field]);
	member.fields[FIELD_OWN_CRC] = own_crc(&member);
	(void)!pwrite(fd, &member, sizeof(member), at);
}

bool seek_index_read(int fd, off_t at, off_t size, struct seek_index *seek_index)
{
	uint64_t fields[FIELDS];
	struct member member;

	if (pread(fd, &member, sizeof(member), at) != sizeof(member) ||
	    memcmp(member.head, blank.head, sizeof(blank.head)) != 0 ||
	    member.fields[FIELD_OWN_CRC] != own_crc(&member))
		return false;
	for (enum field field = 0; field < FIELDS; field++)
		fields[field] = le64toh(member.fields[field]);
	*seek_index = (struct seek_index){ (off_t)(at + fields[FIELD_DISTANCE]),
					   (off_t)(at + fields[FIELD_END_DISTANCE]),
					   { fields[FIELD_FIRST], fields[FIELD_FIRST_WALL] },
					   { fields[FIELD_LAST], fields[FIELD_LAST_WALL] },
					   fields[FIELD_CRC] };
	return at < seek_index->to && seek_index->to < seek_index->end && seek_index->end <= size;
}

off_t seek_index_find(int fd, off_t from, off_t size, struct seek_index *seek_index)
{
	char bytes[1 << 16];
	ssize_t got;

	while ((got = pread(fd, bytes, sizeof(bytes), from)) >= (ssize_t)sizeof(blank)) {
		const char *head = memmem(bytes, got, blank.head, sizeof(blank.head));

		from += head ? head - bytes : got - (ssize_t)sizeof(blank.head);
		if (head && seek_index_read(fd, from, size, seek_index))
			return from;
		from++;
	}
	return -1;
}

bool seek_index_verify(int fd, off_t at, const struct seek_index *seek_index)
{
	return gzip_crc(fd, at + (off_t)sizeof(blank), seek_index->end) == seek_index->crc;
}
