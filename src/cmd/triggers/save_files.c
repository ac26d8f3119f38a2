#include "cmd/triggers/save_files.h"

#include "file/recording.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/outfile.h"
#include "util/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define EXTENSION ".kwork"
#define TIME_FORMAT "%Y%m%dT%H%M%SZ"
#define AFTER_STEM "[0-9]???????T??????Z-*" EXTENSION

struct save_file {
	char *path;
	uint64_t bytes;
	uint64_t written_ns;
};

struct listing {
	struct save_file *at;
	size_t count;
	uint64_t bytes;
};

/* A dash follows the stem, so that `zcat FILE FILE.*` and `rm FILE*` leave the saves out. */
static char *path_start(const char *recording)
{
	size_t cut = text_ends_with(recording, EXTENSION) ? strlen(EXTENSION) : 0;

	return mem_format("%.*s-", (int)(strlen(recording) - cut), recording);
}

static char *directory_of(const char *recording)
{
	return mem_format("%.*s.", (int)(basename(recording) - recording), recording);
}

char *save_files_new_path(const char *recording, uint64_t wall_ns, const char *reason)
{
	autofree char *start = path_start(recording), *path = NULL;
	time_t seconds = (time_t)(wall_ns / NS_PER_S);
	struct short_text time;

	strftime(time.text, sizeof(time.text), TIME_FORMAT, gmtime_r(&seconds, &(struct tm){ 0 }));
	path = mem_format("%s%s-%s" EXTENSION, start, time.text, reason);
	return path_unused(path);
}

bool save_files_can_create(const char *recording)
{
	autofree char *directory = directory_of(recording);

	return !faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS);
}

uint64_t save_files_room(const char *recording)
{
	autofree char *directory = directory_of(recording);
	struct statvfs disk;

	if (statvfs(directory, &disk) || !disk.f_blocks)
		return UINT64_MAX;
	return (uint64_t)(geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize;
}

static bool was_saved_as_named(const char *path)
{
	struct progress progress = { .hidden = true };
	struct recording *recording = recording_open(path, &progress);
	struct source *source = &recording->file.source;
	bool is_own;

	if (!recording->file.problem)
		recording_begin(recording, 0);
	is_own = strcmp(source->origin.details.saved_as, basename(path)) == 0;
	source->close(source);
	return is_own;
}

static void add_if_regular(struct listing *listing, const char *path)
{
	struct stat info;

	if (lstat(path, &info) || !S_ISREG(info.st_mode) || info.st_nlink != 1)
		return;
	*array_push(listing->at, listing->count) =
		(struct save_file){ mem_strdup(path), info.st_size,
				    info.st_mtim.tv_sec * NS_PER_S + info.st_mtim.tv_nsec };
	listing->bytes += info.st_size;
}

/* The files that are named like saves. */
static struct listing list(const char *recording)
{
	autofree char *directory = directory_of(recording), *start = path_start(recording);
	const char *stem = basename(start);
	DIR *entries = opendir(directory);
	struct listing listing = { 0 };

	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		autofree char *path = NULL;

		if (!text_starts_with(entry->d_name, stem) ||
		    fnmatch(AFTER_STEM, entry->d_name + strlen(stem), 0))
			continue;
		path = mem_format("%s%s", start, entry->d_name + strlen(stem));
		add_if_regular(&listing, path);
	}
	if (entries)
		closedir(entries);
	return listing;
}

static void keep_own(struct listing *listing)
{
	size_t kept = 0;

	array_for_each(file, listing->at, listing->count) {
		if (was_saved_as_named(file->path)) {
			listing->at[kept++] = *file;
		} else {
			listing->bytes -= file->bytes;
			free(file->path);
		}
	}
	listing->count = kept;
}

static int oldest_first(const void *left, const void *right)
{
	const struct save_file *a = left, *b = right;

	return COMPARE(a->written_ns, b->written_ns) ?: strcmp(a->path, b->path);
}

unsigned int save_files_trim(const char *recording, const char *newest, uint64_t max_bytes)
{
	struct listing listing = list(recording);
	unsigned int deleted = 0;

	if (listing.bytes > max_bytes)
		keep_own(&listing);
	mem_sort(listing.at, listing.count, sizeof(*listing.at), oldest_first);
	array_for_each(file, listing.at, listing.count) {
		if (listing.bytes > max_bytes && strcmp(file->path, newest) != 0 &&
		    !unlink(file->path)) {
			listing.bytes -= file->bytes;
			deleted++;
		}
		free(file->path);
	}
	free(listing.at);
	return deleted;
}
