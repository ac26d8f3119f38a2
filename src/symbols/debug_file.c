#include "symbols/debug_file.h"

#include "symbols/elf_file.h"
#include "util/cleanup.h"
#include "util/gzip.h"
#include "util/mem.h"
#include "util/opener.h"

#include <libgen.h>
#include <string.h>

#define MAX_CRC_BYTES (1 << 30)

/* Returns a descriptor and moves `candidate` to `*path` if the file matches. Frees it if not. */
static int try_path(const struct debug_link *link, const struct fs_view *view, char *candidate,
		    char **path)
{
	const struct stat *own = &link->object->opened;
	char build_id[BUILD_ID_SIZE];
	struct stat info;
	autoclose int fd = opener_open(view, candidate, &info);

	if (fd < 0 || (info.st_ino == own->st_ino && info.st_dev == own->st_dev) ||
	    !elf_build_id(fd, build_id) ||
	    (*link->build_id ? strcmp(build_id, link->build_id) != 0
			     : gzip_crc(fd, 0, MAX_CRC_BYTES) != link->crc)) {
		free(candidate);
		return -1;
	}
	*path = candidate;
	return fd_take(&fd);
}

static int try_by_id(const struct debug_link *link, int root_fd, char **path)
{
	const char *id = link->build_id;

	if (!*id)
		return -1;
	return try_path(link, &(struct fs_view){ .root_fd = root_fd, .uid = geteuid() },
			mem_format(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2), path);
}

/* The file's owner wrote the link, so follow it with that user's credentials. */
static int try_by_name(const struct debug_link *link, char **path)
{
	static const char *const formats[] = { "%s/%s", "%s/.debug/%s", DEBUG_DIRECTORY "%s/%s" };
	const struct stat *file = &link->object->opened;
	struct fs_view owner = { link->object->root_fd, file->st_uid, file->st_gid, false };
	autofree char *copy = mem_strdup(link->from);
	const char *slash = strrchr(copy, '/');
	autofree char *default_name = mem_format("%s.debug", slash ? slash + 1 : copy);
	const char *name = link->name ?: default_name,
		   *directory = *name == '/' ? "" : dirname(copy);
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(formats); i++)
		fd = try_path(link, &owner, mem_format(formats[i], directory, name), path);
	return fd;
}

int debug_file_open(const struct debug_link *link, char **path)
{
	const struct fs_view ours = { .root_fd = -1, .uid = geteuid() };
	const char *cached = link->object->debug_file;
	int fd = cached ? try_path(link, &ours, mem_strdup(cached), path) : -1;

	if (fd < 0 && link->object->root_fd >= 0)
		fd = try_by_id(link, link->object->root_fd, path);
	if (fd < 0)
		fd = try_by_id(link, -1, path);
	return fd < 0 ? try_by_name(link, path) : fd;
}
