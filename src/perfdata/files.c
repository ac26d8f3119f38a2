#include "perfdata/files.h"

#include "perfdata/perfdata.h"
#include "util/mem.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0 for a pipe. */
static uint64_t size_of(int fd)
{
	struct stat info;

	return !fstat(fd, &info) && S_ISREG(info.st_mode) ? info.st_size : 0;
}

static void add_file(struct order *order, int fd, uint64_t size, struct bytes taken,
		     uint64_t passes)
{
	order_add_file(order, fd, size, taken);
	order->bytes_uncounted += size_of(fd) * passes;
}

static unsigned int count_data_files(const char *directory)
{
	DIR *listing = opendir(directory);
	unsigned int count = 0;

	if (!listing)
		return 0;
	for (const struct dirent *entry; (entry = readdir(listing));)
		count += fnmatch("data.+([0-9])", entry->d_name, FNM_EXTMATCH) == 0;
	closedir(listing);
	return count;
}

/* These files are read twice and may be growing, so both passes stop at the current size. */
static char *add_data_files(struct order *order, const char *directory)
{
	for (unsigned int number = 0, count = count_data_files(directory) ?: 1; number < count;
	     number++) {
		autofree char *path = mem_format("%s/data.%u", directory, number);
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (fd < 0)
			return mem_format("lacks its part %s: %s", path, strerror(errno));
		add_file(order, fd, size_of(fd), bytes_of(NULL, 0), 2);
	}
	return NULL;
}

/* The features come last but are needed first, so a pipe is copied. Returns an fd or -1. */
static int copy_to_file(int fd, struct bytes taken)
{
	FILE *copy = tmpfile();
	char buffer[1 << 16];
	ssize_t got = 0;
	int result;

	if (!copy)
		return -1;
	fwrite(taken.at, 1, taken.left, copy);
	while (!ferror(copy) && (got = read(fd, buffer, sizeof(buffer))) > 0)
		fwrite(buffer, 1, got, copy);
	result = got < 0 || fflush(copy) || ferror(copy) ? -1
							 : fcntl(fileno(copy), F_DUPFD_CLOEXEC, 0);
	fclose(copy);
	return result;
}

static char *open_seekable(struct order *order, const char *directory, int fd)
{
	struct header *header = order->header;
	const char *problem = header_read(header, fd, size_of(fd));

	add_file(order, fd, header->data_size, bytes_of(NULL, 0), 1);
	if (problem || !header->is_directory)
		return problem ? mem_strdup(problem) : NULL;
	return add_data_files(order, directory);
}

static char *open_file(struct order *order, const char *directory, int fd, struct bytes taken)
{
	struct bytes rest = taken;
	const uint8_t *magic = bytes_take(&rest, strlen(PERFDATA_MAGIC));
	struct stat info = { 0 };
	int copy;

	fstat(fd, &info);
	order->header->files->written_ns =
		S_ISREG(info.st_mode) ? info.st_mtim.tv_sec * NS_PER_S + info.st_mtim.tv_nsec
				      : UINT64_MAX;
	if (!magic || memcmp(magic, PERFDATA_MAGIC, strlen(PERFDATA_MAGIC)) != 0) {
		close(fd);
		return mem_strdup("is a directory, and not one that `perf record --threads' made");
	}
	if (bytes_u64(&rest) == PIPE_HEADER_BYTES) {
		add_file(order, fd, STREAM_TO_END, rest, 1);
		return NULL;
	}
	if (S_ISREG(info.st_mode))
		return open_seekable(order, directory, fd);
	copy = copy_to_file(fd, taken);
	close(fd);
	return copy < 0 ? mem_format("cannot be copied to a temporary file: %s", strerror(errno))
			: open_seekable(order, directory, copy);
}

char *files_open(struct order *order, const char *path, int fd, struct bytes taken)
{
	autofree char *copy = mem_strdup(path);
	uint8_t start[PIPE_HEADER_BYTES];
	ssize_t got;
	int inner;

	if (taken.left)
		return open_file(order, dirname(copy), fd, taken);
	inner = openat(fd, "data", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(fd);
	if (inner < 0 && errno != ENOENT)
		return mem_format("cannot be opened: %s", strerror(errno));
	got = read(inner, start, sizeof(start));
	return open_file(order, path, inner, bytes_of(start, MAX(got, 0)));
}
