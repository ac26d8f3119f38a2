#include "file/fast_forward.h"

#include "file/seek_index.h"

struct recording *fast_forward_open(const char *path, uint64_t from_ns, unsigned int sections,
				    struct progress *progress)
{
	struct recording *recording = recording_open(path, progress);

	recording->given_span.start = (struct moment){ MOMENT_MONOTONIC, from_ns };
	recording->may_seek = true;
	if (!recording->file.problem)
		recording_begin(recording, sections);
	return recording;
}

/* The reader itself parses the rollup of each batch that it skips, to follow the wall clock. */
enum source_status fast_forward_next(struct recording *recording, struct snapshot **snapshot)
{
	struct lines *lines = &recording->lines;
	struct seek_index index;
	off_t at;

	while ((at = lines_between_members(lines)) >= 0 &&
	       seek_index_read(lines->fd, at, (off_t)recording->size, &index) &&
	       index.last.monotonic_ns < recording->given_span.start.ns)
		lines_jump(lines, index.end);
	return recording->file.source.next(&recording->file.source, snapshot);
}
