#include "file/previous.h"

#include "file/recording.h"
#include "file/segments.h"
#include "file/tail.h"
#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/outfile.h"
#include "util/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A file that is cut leaves this part of --keep-size free, so that not every start copies it. */
#define SPARE_DIVISOR 16

struct backups {
	unsigned long *numbers; /* the latest first */
	size_t count;
};

/* Stops after `enough_ns`. Returns false if the file is damaged or is not a recording. */
static bool measure_length(const char *path, uint64_t enough_ns, uint64_t *length_ns)
{
	struct progress progress = { .hidden = true };
	struct recording *recording = recording_open(path, &progress);
	struct source *source = &recording->file.source;
	struct snapshot *window;
	bool is_valid;

	recording->may_seek = recording->may_use_rollups = true;
	if (!recording->file.problem)
		recording_begin(recording, 0);
	for (*length_ns = 0; *length_ns < enough_ns && !recording->file.problem &&
			     source->next(source, &window) == SOURCE_WINDOW;
	     snapshot_free(window))
		*length_ns += snapshot_length(window);
	is_valid = !recording->size || (recording->has_header && !recording->file.problem);
	source->close(source);
	return is_valid;
}

static int latest_first(const void *left, const void *right)
{
	return COMPARE(*(const unsigned long *)right, *(const unsigned long *)left);
}

static struct backups list_backups(const char *directory, const char *name)
{
	autofree char *start = mem_format("%s.~", name);
	DIR *listing = opendir(directory);
	struct backups backups = { 0 };

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		unsigned long number;
		char *end;

		if (!text_starts_with(entry->d_name, start))
			continue;
		number = strtoul(entry->d_name + strlen(start), &end, 10);
		if (strcmp(end, "~") == 0)
			*array_push(backups.numbers, backups.count) = number;
	}
	if (listing)
		closedir(listing);
	mem_sort(backups.numbers, backups.count, sizeof(*backups.numbers), latest_first);
	return backups;
}

static char *backup_path(const char *previous, unsigned long number)
{
	return mem_format("%s.~%lu~", previous, number);
}

static void remove_recording(const char *path)
{
	autoclose int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	struct segments segments;

	if (fd < 0)
		return;
	if (segments_find(&segments, fd, path))
		segments_remove(&segments);
	segments_release(&segments);
	unlink(path);
}

static void remove_expired(const char *directory, const char *name, uint64_t keep_ns)
{
	autofree char *previous = mem_format("%s%s", directory, name);
	struct backups backups = list_backups(directory, name);
	uint64_t held_ns = 0, length_ns;

	if (backups.count)
		measure_length(previous, keep_ns, &held_ns);
	for (size_t i = 0; i < backups.count; i++) {
		autofree char *path = backup_path(previous, backups.numbers[i]);

		if (measure_length(path, keep_ns - MIN(held_ns, keep_ns), &length_ns) &&
		    held_ns >= keep_ns)
			remove_recording(path);
		held_ns += length_ns;
	}
	free(backups.numbers);
}

static uint64_t size_of(const char *path)
{
	autoclose int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	uint64_t bytes = MAX(lseek(fd, 0, SEEK_END), 0);
	struct segments segments;

	segments_find(&segments, fd, path);
	for (size_t i = 1; i < segments.count; i++)
		bytes += segments.at[i].size;
	segments_release(&segments);
	return bytes;
}

/* Takes the file's size from `room`. A file that is cut takes it all, since older data must go. */
static void fit(const char *path, bool is_newest, uint64_t *room, uint64_t spare_bytes)
{
	uint64_t bytes = size_of(path), length_ns;
	int err;

	if (!measure_length(path, 1, &length_ns))
		return;
	if (bytes <= *room) {
		*room -= bytes;
		return;
	}
	err = tail_keep(path, *room - MIN(spare_bytes, *room / 2));
	*room = 0;
	if (err == -ENODATA && !is_newest)
		remove_recording(path);
	else if (err)
		log_note("%s cannot be cut to fit --keep-size: %s.", basename(path),
			 strerror(-err));
}

static void fit_all(const char *directory, const char *name, uint64_t keep_bytes)
{
	autofree char *previous = mem_format("%s%s", directory, name);
	struct backups backups = list_backups(directory, name);
	uint64_t room = keep_bytes;

	fit(previous, true, &room, keep_bytes / SPARE_DIVISOR);
	array_for_each(number, backups.numbers, backups.count) {
		autofree char *path = backup_path(previous, *number);

		fit(path, false, &room, keep_bytes / SPARE_DIVISOR);
	}
	free(backups.numbers);
}

static int set_aside(const char *path, const char *directory, const char *name)
{
	autofree char *previous = mem_format("%s%s", directory, name);
	struct backups backups = list_backups(directory, name);
	autofree char *backup = backup_path(previous, backups.count ? *backups.numbers + 1 : 1);

	free(backups.numbers);
	if ((!rename(previous, backup) || errno == ENOENT) && !rename(path, previous))
		return 0;
	return -errno;
}

/* People copy this file after a crash, so it should not depend on segments. */
static void join(int fd, const char *path)
{
	struct segments segments;

	if (segments_find(&segments, fd, path) && segments_are_own(&segments))
		segments_join(&segments);
	segments_release(&segments);
}

static int rotate_locked(int fd, const char *path, const char *name, uint64_t keep_ns,
			 uint64_t keep_bytes)
{
	autofree char *own_name = NULL;
	autoclose int directory_fd = path_open_directory(path, fd, &own_name);
	autofree char *directory = mem_format("/proc/self/fd/%d/", directory_fd);
	autofree char *real = mem_format("%s%s", directory, own_name ?: "");
	uint64_t length_ns;
	int err;

	if (directory_fd < 0)
		return -ESTALE;
	if (measure_length(real, 1, &length_ns) && !length_ns)
		return 0;
	join(fd, real);
	err = set_aside(real, directory, name);
	if (!err && keep_ns)
		remove_expired(directory, name, keep_ns);
	if (!err && keep_bytes)
		fit_all(directory, name, keep_bytes);
	return err;
}

int previous_rotate(const char *path, const char *name, uint64_t keep_ns, uint64_t keep_bytes)
{
	struct outfile file;
	int err;

	if (access(path, F_OK))
		return 0;
	err = outfile_lock(&file, path);
	if (err)
		return err;
	err = rotate_locked(file.fd, path, name, keep_ns, keep_bytes);
	if (err)
		log_error("cannot rename %s to %s: %s", path, name, strerror(-err));
	outfile_close(&file);
	return err;
}
