#include "file/store.h"

#include "util/gzip.h"
#include "util/mem.h"
#include "util/text.h"
#include "json/put.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

bool store_is_full(int err)
{
	return err == -ENOSPC || err == -EDQUOT;
}

void store_write_to(struct store *store, int fd)
{
	if (store->fd != store->file.fd)
		close(store->fd);
	store->fd = fd;
	lseek(fd, 0, SEEK_END);
}

int store_open(struct store *store, const char *path, bool replace, uint64_t keep_ns,
	       struct json_object *header)
{
	struct stat info;
	int err = 0;

	*store = (struct store){ .file = { .fd = -1, .old_fd = -1 },
				 .path = path ? mem_strdup(path) : NULL,
				 .fd = STDOUT_FILENO,
				 .header = header,
				 .keep_ns = keep_ns,
				 .wanted_path = path };
	if (path)
		err = outfile_open(&store->file, store->path,
				   OUTFILE_PRIVATE | (replace ? OUTFILE_REPLACE : 0));
	if (err) {
		json_object_put(header);
		free(store->path);
		return err;
	}
	store->fd = path ? store->file.fd : STDOUT_FILENO;
	store->on_disk = !fstat(store->fd, &info) && S_ISREG(info.st_mode);
	if (keep_ns)
		segments_init(&store->segments, &store->file, json_object_get(header));
	return 0;
}

static int write_all_or_nothing(const struct store *store, const char *bytes, size_t size,
				bool sync)
{
	size_t done = 0;
	int err = 0;

	while (!err && done < size) {
		ssize_t written = write(store->fd, bytes + done, size - done);

		err = written < 0 ? -errno : 0;
		done += MAX(written, 0);
	}
	if (!err && sync && store->on_disk && fdatasync(store->fd) && errno != EINVAL)
		err = -errno;
	if (err && done && store->on_disk &&
	    ftruncate(store->fd, lseek(store->fd, -(off_t)done, SEEK_CUR)))
		return -EIO;
	return err;
}

static struct member member_of(struct json_object *line)
{
	struct text_builder member;
	FILE *out = gzip_begin(text_begin(&member), Z_DEFAULT_COMPRESSION, NULL);

	json_write_line(out, line);
	fclose(out);
	text_end(&member);
	return (struct member){ .bytes = member.text, .size = member.size };
}

int store_write_header(struct store *store)
{
	struct member member = { 0 };
	int err;

	if (!store->header)
		return 0;
	if (store->keep_ns) {
		err = segments_write_header(&store->segments);
		lseek(store->fd, store->segments.body_at, SEEK_SET);
	} else {
		member = member_of(json_object_get(store->header));
		err = write_all_or_nothing(store, member.bytes, member.size, false);
	}
	if (!err) {
		json_object_put(store->header);
		store->header = NULL;
	}
	free(member.bytes);
	return err;
}

int store_append(struct store *store, const struct member *member, bool sync)
{
	int err = store_write_header(store)
			  ?: write_all_or_nothing(store, member->bytes, member->size, sync);

	if (err || !store->keep_ns)
		return err;
	segments_last(&store->segments)->size += member->size;
	segments_last(&store->segments)->length_ns += member->length_ns;
	store->end_wall_ns = member->end_wall_ns ?: store->end_wall_ns;
	return 0;
}

int store_finish(struct store *store)
{
	struct member end = member_of(json_new_line("end"));
	int err = store_append(store, &end, true);

	free(end.bytes);
	return err;
}

void store_restart(struct store *store)
{
	store->header = json_object_get(store->segments.header);
	json_put_time(store->header, store->end_wall_ns, true);
	json_object_object_del(store->header, HEADER_SIZE_LIMITED);
	segments_release(&store->segments);
	segments_init(&store->segments, &store->file, json_object_get(store->header));
	store_write_header(store);
}

int store_close(struct store *store)
{
	int err;

	if (store->keep_ns)
		store_write_to(store, store->file.fd);
	segments_release(&store->segments);
	err = outfile_close(&store->file);
	json_object_put(store->header);
	free(store->path);
	return err;
}
