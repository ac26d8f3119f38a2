#include "file/tail.h"

#include "file/seek_index.h"
#include "file/store.h"
#include "util/cleanup.h"
#include "util/mem.h"
#include "json/put.h"

#include <errno.h>
#include <fcntl.h>

#define CHUNK_BYTES (256 << 10)

/* The new header has a time and a key that the old one may lack. */
#define HEADER_GROWTH_BYTES 256

static int copy_from(int fd, off_t at, off_t end, struct store *store)
{
	autofree char *bytes = mem_alloc(CHUNK_BYTES, 1);
	int err = 0;

	for (ssize_t got; !err && at < end; at += got) {
		got = pread(fd, bytes, CHUNK_BYTES, at);
		if (got <= 0)
			return got ? -errno : -EIO;
		err = store_append(store, &(struct member){ bytes, .size = got }, at + got >= end);
	}
	return err;
}

/* Takes ownership of the header. */
static int replace(const char *path, int fd, off_t at, off_t end, struct json_object *header)
{
	struct store store;
	int err = store_open(&store, path, true, 0, header);

	if (err)
		return err;
	file_copy_rights(fd, store.fd);
	err = copy_from(fd, at, end, &store) ?: outfile_commit(&store.file);
	return store_close(&store) ?: err;
}

int tail_keep(const char *path, uint64_t max_bytes)
{
	autoclose int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	struct seek_index seek_index;
	struct segments segments;
	struct json_object *header;
	off_t size, at = -1;

	if (fd < 0)
		return -errno;
	size = lseek(fd, 0, SEEK_END);
	if (!segments_find(&segments, fd, path) && segments.header)
		at = seek_index_find(
			fd, size - (off_t)max_bytes + segments.body_at + HEADER_GROWTH_BYTES, size,
			&seek_index);
	header = at < 0 ? NULL : json_object_get(segments.header);
	segments_release(&segments);
	if (!header)
		return -ENODATA;
	json_put_time(header, seek_index.first.wall_ns, true);
	json_put_flag(header, HEADER_SIZE_LIMITED, true);
	return replace(path, fd, at, size, header);
}
