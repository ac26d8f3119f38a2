#include "play.h"

#include "driver/driver.h"
#include "file/replay.h"
#include "model/sum.h"
#include "util/mem.h"

#include <sys/mman.h>
#include <unistd.h>

struct query query_for_everything(void)
{
	static const struct filter no_filter;

	return (struct query){ .runtime = CLASSES_ALL,
			       .latency = CLASSES_ALL,
			       .events = CLASSES_ALL,
			       .keys = BY(QUEUE),
			       .sections = ALL_SECTIONS,
			       .blame_min_is_chosen = true,
			       .chain_depth = 100,
			       .sampling = { .chains = true, .keeps_events = true },
			       .filter = &no_filter,
			       .each_window = true,
			       .optional = true };
}

struct player {
	struct sink sink;
	struct sum sum;
	struct snapshot *events;
	size_t windows;
};

static bool keep(struct sink *sink, struct snapshot *snapshot, enum source_status status)
{
	struct player *player = (struct player *)sink;

	if (status == SOURCE_BATCH) {
		snapshot_append(player->events, snapshot, ALL_SECTIONS);
		snapshot_free(snapshot);
	} else {
		player->windows++;
		sum_add(&player->sum, snapshot);
	}
	return true;
}

struct played play_bytes(const void *bytes, size_t size, const struct query *query,
			 struct symbol_paths symbols)
{
	int fd = memfd_create("played", 0);
	autofree char *path = mem_format("/proc/self/fd/%d", fd);
	const struct file_settings files = { (const char *[]){ path, NULL }, .symbols = symbols };
	struct player player = { .sink.put = keep, .events = snapshot_new() };
	struct played played;
	struct source *source;

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	source = replay_open(query, &files);
	if (source && !source->start(source))
		driver_run(source, &player.sink);
	if (source)
		source->close(source);
	close(fd);
	played = (struct played){ sum_take(&player.sum), player.events->events, player.windows };
	player.events->events = NULL;
	snapshot_free(player.events);
	return played;
}

void played_free(struct played played)
{
	snapshot_free(played.sum);
	events_free(played.events);
}
