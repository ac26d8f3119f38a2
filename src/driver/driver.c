#include "driver/driver.h"

#include <string.h>

enum source_status driver_step(struct source *source, struct sink *sink)
{
	struct snapshot *snapshot;
	enum source_status status = source->next(source, &snapshot);

	if (snapshot)
		sink->is_done = !sink->put(sink, snapshot, status);
	return status;
}

static void await(const struct source *source, struct sink *sink)
{
	struct pollfd all[1 + SINK_DESCRIPTORS] = { { .fd = source->fd, .events = POLLIN } };

	memcpy(all + 1, sink->watched, sizeof(sink->watched));
	if (source->fd >= 0)
		poll(all, 1 + sink->nr_watched, -1);
	memcpy(sink->watched, all + 1, sizeof(sink->watched));
	sink->is_done = sink->wake && !sink->wake(sink);
}

enum source_status driver_run(struct source *source, struct sink *sink)
{
	enum source_status status = SOURCE_WAIT;

	while (status < SOURCE_LAST && !sink->is_done) {
		await(source, sink);
		if (!sink->is_done)
			status = driver_step(source, sink);
	}
	return status;
}

struct window_sink {
	struct sink sink;
	struct snapshot *window;
};

static bool keep_window(struct sink *sink, struct snapshot *snapshot, enum source_status status)
{
	if (status == SOURCE_BATCH)
		snapshot_free(snapshot);
	else
		((struct window_sink *)sink)->window = snapshot;
	return status == SOURCE_BATCH;
}

static bool is_not_cancelled(struct sink *sink)
{
	return !sink->watched->revents;
}

struct snapshot *driver_collect(struct source *source, int cancel_fd)
{
	struct window_sink result = { .sink = {
					      .put = keep_window,
					      .wake = is_not_cancelled,
					      .watched = { { .fd = cancel_fd, .events = POLLIN } },
					      .nr_watched = 1 } };

	driver_run(source, &result.sink);
	return result.window;
}
