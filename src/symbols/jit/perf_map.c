/* Reads a perf-PID.map, whose lines are "START SIZE NAME". */
#include "symbols/jit/formats.h"
#include "util/hash.h"

#include <unistd.h>

#define MAX_LINE_BYTES 4096
#define MAX_MAP_BYTES (512 << 20)
#define CHECKED_BYTES 512

static unsigned int checksum_up_to(FILE *file, off_t end)
{
	char ends[2][CHECKED_BYTES] = { { 0 } };
	size_t size = MIN(end, CHECKED_BYTES);

	if (pread(fileno(file), ends[0], size, 0) < 0 ||
	    pread(fileno(file), ends[1], size, end - (off_t)size) < 0)
		return 0;
	return hash_bytes(ends, sizeof(ends));
}

static bool is_untouched(const struct stat *now, const struct stat *before)
{
	return now->st_ino == before->st_ino && now->st_size == before->st_size &&
	       memcmp(&now->st_mtim, &before->st_mtim, sizeof(now->st_mtim)) == 0;
}

/* Some runtimes write the whole map anew, each time that they are asked for it. */
static bool was_appended_to(const struct jit_reading *reading)
{
	const struct jit_cursor *cursor = reading->cursor;

	return reading->info.st_ino == cursor->file.st_ino &&
	       reading->info.st_size > cursor->file.st_size &&
	       checksum_up_to(reading->file, cursor->at) == cursor->checksum;
}

static bool add_line(const struct jit_reading *reading, char *line)
{
	struct jit_function function = { .start = strtoull(line, &line, 16),
					 .born_ns = reading->since_ns };

	function.size = strtoull(line, &line, 16);
	function.name = line + strspn(line, " \t");
	function.name_length = strcspn(function.name, "\r\n");
	return !function.name_length || jit_index_add(reading->index, &function);
}

/* A last line with no newline may be incomplete, so it is read again next time. */
static bool read_lines(const struct jit_reading *reading)
{
	char line[MAX_LINE_BYTES];
	bool at_start = true, fits = true;

	fseeko(reading->file, reading->cursor->at, SEEK_SET);
	while (fits && ftello(reading->file) < reading->info.st_size &&
	       fgets(line, sizeof(line), reading->file)) {
		if (at_start && (!feof(reading->file) || reading->takes_partial_line))
			fits = add_line(reading, line);
		at_start = strchr(line, '\n');
		if (at_start)
			reading->cursor->at = ftello(reading->file);
	}
	return fits;
}

bool perf_map_read(const struct jit_reading *reading)
{
	struct jit_cursor *cursor = reading->cursor;
	bool fits;

	if (reading->info.st_size > MAX_MAP_BYTES)
		return false;
	if (!is_untouched(&reading->info, &cursor->file) && !was_appended_to(reading)) {
		jit_index_end_all(reading->index, reading->since_ns);
		cursor->at = 0;
	}
	fits = read_lines(reading);
	cursor->file = reading->info;
	cursor->checksum = checksum_up_to(reading->file, cursor->at);
	return fits;
}
