#include "file/store.h"

#include "util/gzip.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"
#include "json/encode.h"
#include "json/put.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#define SEGMENTS_PER_KEEP 8

/* On a disk that is too small for --keep, the oldest segment must be a small part of it. */
#define SEGMENTS_PER_DISK 32
#define MIN_SEGMENT_BYTES (32 << 10)

bool store_is_full(int err)
{
	return err == -ENOSPC || err == -EDQUOT;
}

static struct file_segment *last_segment(const struct store *store)
{
	return &store->segments.at[store->segments.count - 1];
}

static struct file_segment sum_of_segments(const struct store *store)
{
	struct file_segment sum = { 0 };

	for (size_t i = 0; i < store->segments.count; i++) {
		sum.size += store->segments.at[i].size;
		sum.length_ns += store->segments.at[i].length_ns;
	}
	return sum;
}

static void write_next_to(struct store *store, int fd)
{
	if (store->fd != store->file.fd)
		close(store->fd);
	store->fd = fd;
	lseek(fd, 0, SEEK_END);
}

int store_open(struct store *store, const char *path, bool replace, uint64_t keep_ns,
	       struct json_object *header)
{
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
	store->on_disk = !fstat(store->fd, &store->rights) && S_ISREG(store->rights.st_mode);
	if (keep_ns)
		segments_init(&store->segments, store->fd, path, json_object_get(header));
	return 0;
}

static int write_whole(const struct store *store, const char *bytes, size_t size, bool sync)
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
		err = write_whole(store, member.bytes, member.size, false);
	}
	if (!err) {
		json_object_put(store->header);
		store->header = NULL;
	}
	free(member.bytes);
	return err;
}

/* Whoever filled the disk may take all that is freed, and the oldest data shows how that began. */
static bool make_room(struct store *store)
{
	struct segments *segments = &store->segments;
	size_t oldest = segments_oldest(segments);
	uint64_t held = sum_of_segments(store).size;
	bool is_news = !store->min_bytes;

	if (store->taken || oldest + 1 == segments->count)
		return false;
	if (held - segments->at[oldest].size < MAX(store->min_bytes, held / 2) ||
	    segments_drop_oldest(segments))
		return false;
	store->min_bytes = MAX(store->min_bytes, held / 2);
	if (is_news)
		log_note("The disk is full, so %s gives up its oldest intervals before their time.",
			 store->path);
	return true;
}

int store_append(struct store *store, const struct member *member, bool sync)
{
	int err;

	do
		err = store_write_header(store)
			      ?: write_whole(store, member->bytes, member->size, sync);
	while (store_is_full(err) && store->keep_ns && make_room(store));
	if (err || !store->keep_ns)
		return err;
	last_segment(store)->size += member->size;
	last_segment(store)->length_ns += member->length_ns;
	store->postponed_ns -= MIN(store->postponed_ns, member->length_ns);
	store->end_wall_ns = member->end_wall_ns ?: store->end_wall_ns;
	return 0;
}

static void follow_rights(struct store *store, const struct stat *file)
{
	if (file->st_mode != store->rights.st_mode || file->st_gid != store->rights.st_gid ||
	    file->st_uid != store->rights.st_uid)
		segments_copy_rights(&store->segments);
	store->rights = *file;
}

static bool is_just_taken(const struct store *store)
{
	return !store->taken && store->rights.st_nlink &&
	       (store->rights.st_nlink > 1 || !path_names_file(store->path, store->file.fd));
}

static void drop_expired(struct store *store)
{
	struct segments *segments = &store->segments;

	while (sum_of_segments(store).length_ns -
			       segments->at[segments_oldest(segments)].length_ns >=
		       store->keep_ns &&
	       !segments_drop_oldest(segments))
		store->min_bytes = 0;
}

static bool segment_is_full(const struct store *store)
{
	const struct file_segment *last = last_segment(store);
	struct statvfs disk;

	if (last->length_ns >= MAX(store->keep_ns / SEGMENTS_PER_KEEP, 1))
		return true;
	return last->size >= MIN_SEGMENT_BYTES && !fstatvfs(store->fd, &disk) && disk.f_blocks &&
	       last->size * SEGMENTS_PER_DISK >=
		       sum_of_segments(store).size + disk.f_bavail * disk.f_frsize;
}

bool store_expire(struct store *store)
{
	struct stat file;

	if (!store->keep_ns || store->file.old_fd >= 0 || fstat(store->file.fd, &file))
		return false;
	follow_rights(store, &file);
	if (is_just_taken(store))
		return true;
	if (!store->taken)
		drop_expired(store);
	if (store->postponed_ns)
		return false;
	if (store->taken)
		return sum_of_segments(store).length_ns >=
		       store->keep_ns + store->keep_ns / SEGMENTS_PER_KEEP;
	return !file.st_nlink || segment_is_full(store);
}

int store_finish(struct store *store)
{
	struct member end = member_of(json_new_line("end"));
	int err = store_append(store, &end, true);

	free(end.bytes);
	return err;
}

static void join(struct store *store)
{
	int err = segments_join(&store->segments);

	if (err)
		log_note(
			"%s stays in %zu files, since they cannot be joined: %s. -i reads them all.",
			store->path, store->segments.count, strerror(-err));
	if (store->segments.count == 1)
		write_next_to(store, store->file.fd);
}

/* Takes the name that was asked for, or a free one like it. */
static int create_successor(const struct store *store, struct outfile *file, char **path)
{
	int err;

	*path = path_unused(store->wanted_path);
	err = outfile_open(file, *path, OUTFILE_PRIVATE);
	if (!err)
		file_copy_rights(store->file.fd, file->fd);
	return err;
}

static void adopt(struct store *store, struct outfile *file, char **path)
{
	log_note("%s was moved or removed, so the recording goes on in %s%s.", store->path,
		 strcmp(*path, store->path) ? "" : "a new ", *path);
	outfile_commit(file);
	if (store->fd == store->file.fd)
		store->fd = file->fd;
	outfile_close(&store->file);
	store->file = *file;
	store->segments.fd = file->fd;
	free(store->path);
	store->path = *path;
	*path = NULL;
}

/* A move to another file system is a copy and a removal, so the segments still matter. */
static int restore_file(struct store *store)
{
	autofree char *path = NULL;
	struct outfile file;
	int err = create_successor(store, &file, &path);

	err = err ?: file_copy(store->file.fd, file.fd);
	if (err)
		outfile_close(&file);
	else
		adopt(store, &file, &path);
	return err;
}

/* The file that the user took is finished whole, where it would have lost its oldest data. */
static int begin_anew(struct store *store)
{
	struct json_object *header = store->segments.header;
	autofree char *path = NULL;
	struct outfile file;
	int err;

	if (store->rights.st_nlink > 1 && path_names_file(store->path, store->file.fd))
		unlink(store->path);
	err = create_successor(store, &file, &path);
	if (err)
		return err;
	store_finish(store);
	join(store);
	write_next_to(store, store->file.fd);
	adopt(store, &file, &path);
	store->header = json_object_get(header);
	json_put_time(header, store->end_wall_ns, true);
	segments_release(&store->segments);
	segments_init(&store->segments, store->fd, store->path, json_object_get(header));
	store->taken = false;
	store_write_header(store);
	return 0;
}

static int begin_segment(struct store *store)
{
	int fd = segments_add(&store->segments, store->end_wall_ns);

	if (fd < 0)
		log_error("cannot make a segment beside %s: %s; until then it grows beyond --keep",
			  store->path, strerror(-fd));
	else
		write_next_to(store, fd);
	return MIN(fd, 0);
}

void store_rotate(struct store *store)
{
	int err = 0;

	if (is_just_taken(store)) {
		store->taken = true;
		join(store);
	} else if (store->taken) {
		err = begin_anew(store);
	} else {
		err = store->rights.st_nlink ? begin_segment(store) : restore_file(store);
	}
	if (err)
		store->postponed_ns = MAX(store->keep_ns / SEGMENTS_PER_KEEP, NS_PER_S);
}

int store_close(struct store *store)
{
	int err;

	if (store->keep_ns) {
		if (!fstat(store->file.fd, &store->rights) && !store->rights.st_nlink &&
		    store->file.old_fd < 0 && !store->taken)
			restore_file(store);
		join(store);
		write_next_to(store, store->file.fd);
	}
	segments_release(&store->segments);
	err = outfile_close(&store->file);
	json_object_put(store->header);
	free(store->path);
	return err;
}
