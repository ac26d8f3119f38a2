/* Plays a perf.data as windows and trace events, which are those of a live run as far as it goes.
 */
#pragma once

#include "model/source.h"
#include "util/bytes.h"
#include "util/progress.h"

#define PERFDATA_MAGIC "PERFILE2"

struct perfdata;

/* How the file turned out. */
struct verdict {
	bool ends_early;
	char *problem; /* why it cannot be read on; or NULL. The caller frees it. */
};

/*
 * Takes over the descriptor, of which `taken` has been read: nothing of a directory, and otherwise
 * at least 16 bytes if it has them. Reads up to the first sample. Close it also if it has a
 * problem.
 */
struct perfdata *perfdata_open(const char *path, int fd, struct bytes taken,
			       const struct query *query, const struct file_settings *settings,
			       struct progress *progress, struct verdict *verdict);
void perfdata_origin(const struct perfdata *perfdata, struct origin *origin);

/* Once the request is final. Windows end at the edges of the span, which must be anchored. */
void perfdata_start(struct perfdata *perfdata, const struct span *span);

/*
 * Sets one of the two, or returns false at the end. The caller frees the window and the single's
 * arrays. The single's strings last until the next call.
 */
bool perfdata_next(struct perfdata *perfdata, struct snapshot **window, struct trace_event *event);
void perfdata_close(struct perfdata *perfdata);
