/* A perf.data as a source. Its windows and trace events are those of a live run, as far as it goes.
 */
#pragma once

#include "model/file_source.h"
#include "util/bytes.h"
#include "util/progress.h"

#define PERFDATA_MAGIC "PERFILE2"

/*
 * Takes over the descriptor. `taken` is what has been read from it already: nothing of a directory,
 * and otherwise at least 16 bytes if the file has them. Reads up to the first sample. Close the
 * source also if it has a problem.
 */
struct file_source *perfdata_open(const char *path, int fd, struct bytes taken,
				  const struct file_settings *settings, struct progress *progress);
