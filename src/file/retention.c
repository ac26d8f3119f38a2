#include "file/retention.h"

#include "util/log.h"
#include "util/mem.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SEGMENTS_PER_KEEP 8
#define MAX_RETRY_PAUSE_NS (60 * NS_PER_S)

/* On a disk that is too small for --keep, the oldest segment must be a small part of it. */
#define SEGMENTS_PER_DISK 32
#define MIN_SEGMENT_BYTES (32 << 10)

/* Of --keep-size, a join needs one segment's worth free, and one more is dropped at a time. */
#define SEGMENTS_PER_SIZE 32

/* Two more are left for the times in which the recorder is over its rate. */
#define SPARE_SEGMENTS 4

/* Each file ends in a block that is partly empty. */
#define BLOCK_BYTES 4096

/* Returns 0 or a negative errno. */
typedef int (*rotation)(struct store *store);

static nlink_t links_of(int fd)
{
	struct stat info;

	return fstat(fd, &info) ? 1 : info.st_nlink;
}

static bool is_active(const struct store *store)
{
	return store->keep_ns && store->file.old_fd < 0 && !store->file.is_new;
}

/* The user saves a file by moving or linking it. Such a file keeps all its data. */
static bool is_being_saved(const struct store *store)
{
	nlink_t links = links_of(store->file.fd);

	return links > 1 || (links && !path_names_file(store->path, store->file.fd));
}

static struct file_segment sum_of_segments(const struct store *store)
{
	struct file_segment sum = { 0 };

	array_for_each(segment, store->segments.at, store->segments.count) {
		sum.size += segment->size;
		sum.length_ns += segment->length_ns;
	}
	return sum;
}

/*
 * Keeps at least half of the data. Whoever filled the disk may take all the space that is freed,
 * and the oldest data shows how the incident began.
 */
bool retention_make_room(struct retention *retention)
{
	struct store *store = retention->store;
	struct segments *segments = &store->segments;
	uint64_t held = sum_of_segments(store).size;
	uint64_t min_bytes = MAX(retention->min_bytes, held / 2);

	if (!is_active(store) || is_being_saved(store) ||
	    segments_oldest(segments) + 1 == segments->count ||
	    held - segments->at[segments_oldest(segments)].size < min_bytes ||
	    segments_drop_oldest(segments, false))
		return false;
	if (!retention->min_bytes)
		log_note("The disk is full, so %s gives up its oldest intervals before their time.",
			 store->path);
	retention->min_bytes = min_bytes;
	return true;
}

uint64_t retention_bytes_per_keep(const struct retention *retention)
{
	return retention->max_bytes / SEGMENTS_PER_SIZE * (SEGMENTS_PER_SIZE - SPARE_SEGMENTS);
}

/* The most that the files take, during a join, if the last grows by so many bytes. */
static uint64_t peak_bytes(const struct store *store, size_t more)
{
	const struct segments *segments = &store->segments;
	uint64_t largest = 0;

	for (size_t i = 1; i < segments->count; i++)
		largest =
			MAX(largest, segments->at[i].size + (i + 1 == segments->count ? more : 0));
	return segments->body_at + sum_of_segments(store).size + more + largest +
	       (segments->count + 1) * BLOCK_BYTES;
}

void retention_reserve(struct retention *retention, size_t bytes)
{
	struct store *store = retention->store;
	struct segments *segments = &store->segments;
	bool has_dropped = false;

	while (retention->max_bytes && is_active(store) &&
	       peak_bytes(store, bytes) > retention->max_bytes &&
	       segments_oldest(segments) + 1 < segments->count && !is_being_saved(store)) {
		uint64_t left_ns = sum_of_segments(store).length_ns -
				   segments->at[segments_oldest(segments)].length_ns;

		if (segments_drop_oldest(segments, left_ns < store->keep_ns))
			break;
		has_dropped = left_ns < store->keep_ns;
	}
	if (has_dropped && !retention->has_noted_size)
		log_note(
			"%s has reached --keep-size, so it holds the last %s and not the %s of --keep.",
			store->path, time_text(sum_of_segments(store).length_ns).text,
			time_text(store->keep_ns).text);
	retention->has_noted_size |= has_dropped;
}

static void follow_rights(struct retention *retention)
{
	struct stat file, *known = &retention->rights;

	if (fstat(retention->store->file.fd, &file))
		return;
	if (file.st_mode != known->st_mode || file.st_gid != known->st_gid ||
	    file.st_uid != known->st_uid)
		segments_copy_rights(&retention->store->segments);
	*known = file;
}

static void drop_expired(struct retention *retention)
{
	struct store *store = retention->store;
	struct segments *segments = &store->segments;

	while (sum_of_segments(store).length_ns -
			       segments->at[segments_oldest(segments)].length_ns >=
		       store->keep_ns &&
	       !segments_drop_oldest(segments, false)) {
		retention->min_bytes = 0;
		retention->has_noted_size = false;
	}
}

static bool segment_is_full(const struct retention *retention)
{
	const struct store *store = retention->store;
	const struct file_segment *last = segments_last(&store->segments);
	struct statvfs disk;

	if (last->length_ns >= MAX(store->keep_ns / SEGMENTS_PER_KEEP, 1) ||
	    (retention->max_bytes && last->size >= retention->max_bytes / SEGMENTS_PER_SIZE))
		return true;
	return last->size >= MIN_SEGMENT_BYTES && !fstatvfs(store->fd, &disk) && disk.f_blocks &&
	       last->size * SEGMENTS_PER_DISK >=
		       sum_of_segments(store).size + disk.f_bavail * disk.f_frsize;
}

static int join(struct store *store)
{
	int err = segments_join(&store->segments);

	if (err)
		log_note(
			"The segments %s.%s.* cannot be joined: %s. -i reads them if they are beside their file.",
			store->path, store->segments.id, strerror(-err));
	if (store->segments.count == 1)
		store_write_to(store, store->file.fd);
	return err;
}

/* Creates a file at the path of -o or, if that exists, at a similar path. */
static int create_successor(const struct store *store, struct outfile *file, char **path)
{
	int err;

	*path = path_unused(store->wanted_path);
	err = outfile_open(file, *path, OUTFILE_PRIVATE);
	if (!err)
		file_copy_rights(store->file.fd, file->fd);
	return err;
}

static void switch_to_file(struct store *store, struct outfile *file)
{
	log_note("%s was moved or removed, so the recording goes on in %s%s.", store->path,
		 strcmp(file->path, store->path) != 0 ? "" : "a new ", file->path);
	outfile_commit(file);
	if (store->fd == store->file.fd)
		store->fd = file->fd;
	outfile_close(&store->file);
	store->file = *file;
	store->segments.fd = file->fd;
	free(store->path);
	store->path = mem_strdup(file->path);
	store->file.path = store->path;
}

/* A move to another file system is a copy and an unlink, and the segments still need their file. */
static int restore_file(struct store *store)
{
	autofree char *path = NULL;
	struct outfile file;
	int err = create_successor(store, &file, &path);

	err = err ?: file_copy(store->file.fd, file.fd);
	if (err)
		outfile_close(&file);
	else
		switch_to_file(store, &file);
	return err;
}

/* Finishes the file that the user saved, instead of dropping its oldest data. */
static int start_new_file(struct store *store)
{
	autofree char *path = NULL;
	struct outfile file;
	struct stat name;
	int err;

	if (path_names_file(store->path, store->file.fd) && !lstat(store->path, &name) &&
	    name.st_nlink > 1)
		unlink(store->path);
	err = create_successor(store, &file, &path);
	if (err)
		return err;
	store_finish(store);
	switch_to_file(store, &file);
	store_restart(store);
	return 0;
}

static int switch_to_segment(struct store *store, int fd)
{
	if (fd < 0)
		log_error("cannot make a segment beside %s: %s; trying again later", store->path,
			  strerror(-fd));
	else
		store_write_to(store, fd);
	return MIN(fd, 0);
}

/* `rm FILE*` removes both the file and the current segment. */
static int restore_removed(struct store *store)
{
	int err = links_of(store->file.fd) ? 0 : restore_file(store);

	if (err || links_of(store->fd))
		return err;
	return switch_to_segment(store, segments_restore_last(&store->segments, store->fd));
}

static int add_segment(struct store *store)
{
	return switch_to_segment(store, segments_add(&store->segments, store->end_wall_ns));
}

static bool would_expire(const struct retention *retention)
{
	const struct store *store = retention->store;
	struct file_segment all = sum_of_segments(store);

	return all.length_ns >= store->keep_ns + store->keep_ns / SEGMENTS_PER_KEEP ||
	       (retention->max_bytes && all.size >= retention_bytes_per_keep(retention));
}

/* Returns NULL if none is due. */
static rotation due_rotation(const struct retention *retention)
{
	const struct store *store = retention->store;

	if (!links_of(store->file.fd) || !links_of(store->fd))
		return restore_removed;
	if (!is_being_saved(store))
		return segment_is_full(retention) ? add_segment : NULL;
	if (store->segments.count > 1)
		return join;
	return would_expire(retention) ? start_new_file : NULL;
}

bool retention_expire(struct retention *retention)
{
	struct store *store = retention->store;

	if (!is_active(store))
		return false;
	follow_rights(retention);
	if (!is_being_saved(store))
		drop_expired(retention);
	return clock_ns(CLOCK_MONOTONIC) >= retention->retry_ns && due_rotation(retention);
}

void retention_rotate(struct retention *retention)
{
	struct store *store = retention->store;
	rotation rotate = due_rotation(retention);

	if (rotate && rotate(store))
		retention->retry_ns =
			clock_ns(CLOCK_MONOTONIC) +
			MIN(MAX(store->keep_ns / SEGMENTS_PER_KEEP, NS_PER_S), MAX_RETRY_PAUSE_NS);
}

int retention_end(struct retention *retention)
{
	int err = is_active(retention->store) ? restore_removed(retention->store) : 0;

	if (!err && is_active(retention->store))
		join(retention->store);
	return err;
}
