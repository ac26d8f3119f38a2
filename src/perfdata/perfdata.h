/* A perf.data as a source, with the same windows and trace events as a live run. */
#pragma once

#include "model/file_source.h"
#include "util/bytes.h"
#include "util/progress.h"

#define PERFDATA_MAGIC "PERFILE2"

/*
 * Takes ownership of `fd`, and reads up to the first sample. `taken` is what has already been read
 * from `fd`: nothing for a directory, and otherwise at least 16 bytes if the file has them. Close
 * the source even if it has a problem.
 */
struct file_source *perfdata_open(const char *path, int fd, struct bytes taken,
				  const struct file_settings *settings, struct progress *progress);
