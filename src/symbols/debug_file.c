#include "symbols/debug_file.h"

#include "symbols/elf_file.h"
#include "symbols/foreign.h"
#include "util/mem.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define MAX_SUMMED_BYTES (1 << 30)

static uint32_t crc_of(int fd)
{
	unsigned char bytes[1 << 16];
	uint32_t crc = 0;
	ssize_t got;

	for (off_t at = 0; at < MAX_SUMMED_BYTES && (got = pread(fd, bytes, sizeof(bytes), at)) > 0;
	     at += got)
		crc = crc32(crc, bytes, got);
	return crc;
}

/* Takes over the path. */
static int try_place(const struct viewer *viewer, const struct debug_link *link, char *path,
		     const struct object *object, char **found)
{
	char build_id[sizeof(object->build_id)];
	struct stat info;
	int fd = foreign_open_as(viewer, path, &info);

	if (fd >= 0 &&
	    (info.st_ino != object->opened.st_ino || info.st_dev != object->opened.st_dev) &&
	    elf_build_id(fd, build_id) &&
	    (*link->build_id ? strcmp(build_id, link->build_id) == 0 : crc_of(fd) == link->crc)) {
		*found = path;
		return fd;
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return -1;
}

static int try_by_id(const struct viewer *viewer, const struct debug_link *link,
		     const struct object *object, char **found)
{
	const char *id = link->build_id;

	if (!*id)
		return -1;
	return try_place(viewer, link,
			 mem_format(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2), object,
			 found);
}

/* The file's owner wrote the link, so it reaches no further than that user could. */
static int try_by_name(const struct debug_link *link, const struct object *object, char **found)
{
	static const char *const places[][2] = { { "", "/" },
						 { "", "/.debug/" },
						 { DEBUG_DIRECTORY, "/" } };
	struct viewer owner = { object->root_fd, object->opened.st_uid, object->opened.st_gid,
				false };
	autofree char *copy = mem_strdup(link->beside);
	autofree char *defaults =
		mem_format("%s.debug", strrchr(copy, '/') ? strrchr(copy, '/') + 1 : copy);
	const char *name = link->name ?: defaults, *directory = *name == '/' ? "" : dirname(copy);
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(places); i++)
		fd = try_place(&owner, link,
			       mem_format("%s%s%s%s", places[i][0], directory, places[i][1], name),
			       object, found);
	return fd;
}

int debug_file_open(const struct object *object, const struct debug_link *link, char **path)
{
	const struct viewer ours = { .root_fd = -1, .uid = geteuid() };
	const struct viewer theirs = { .root_fd = object->root_fd, .uid = geteuid() };
	int fd = object->debug_file
			 ? try_place(&ours, link, mem_strdup(object->debug_file), object, path)
			 : -1;

	if (fd < 0 && object->root_fd >= 0)
		fd = try_by_id(&theirs, link, object, path);
	if (fd < 0)
		fd = try_by_id(&ours, link, object, path);
	return fd < 0 ? try_by_name(link, object, path) : fd;
}
