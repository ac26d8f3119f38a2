#include "play.h"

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
			       .sampling.chains = true,
			       .filter = &no_filter,
			       .each_window = true,
			       .optional = true };
}

static void keep(struct played *played, struct sum *sum, struct parcel parcel)
{
	for (size_t i = 0; parcel.events && i < parcel.events->count; i++) {
		events_add(&played->events, &parcel.events->at[i]);
		parcel.events->at[i] = (struct trace_event){ 0 };
	}
	events_free(parcel.events);
	played->windows += parcel.window != NULL;
	if (parcel.window)
		sum_add(sum, parcel.window);
}

struct played play_bytes(const void *bytes, size_t size, const struct query *query,
			 struct symbol_paths symbols)
{
	int fd = memfd_create("played", 0);
	autofree char *path = mem_format("/proc/self/fd/%d", fd);
	const struct file_settings files = { (const char *[]){ path, NULL }, .symbols = symbols };
	enum source_status status = SOURCE_WAIT;
	struct played played = { 0 };
	struct sum sum = { 0 };
	struct source *source;

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	source = replay_open(query, &files);
	if (source && !source->start(source)) {
		while (status < SOURCE_LAST) {
			struct parcel parcel;

			status = source->next(source, &parcel);
			keep(&played, &sum, parcel);
		}
	}
	if (source)
		source->close(source);
	close(fd);
	played.sum = sum_take(&sum);
	return played;
}

void played_free(struct played played)
{
	snapshot_free(played.sum);
	events_free(played.events);
}
