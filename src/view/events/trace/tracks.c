#include "view/events/trace/tracks.h"

/* The kernel's ids end at 2^22, so ids of our own start above that. */
#define GROUP_IDS 5000000
#define IDS_PER_KIND 100000
#define SPARE_IDS 6000000
#define IDS_PER_HOST 10000000

/* Bounds the search in a file whose events are out of order. */
#define MAX_LANES 1024

/* The BPF programs keep a task's state in the two lowest bits of the time at which a sleep began.
 */
#define ROUNDING_NS 3

struct tracks tracks_of_host(struct trace_writer *writer, size_t index, const char *host)
{
	return (struct tracks){ .writer = writer, .host = host, .first_id = index * IDS_PER_HOST };
}

static uint32_t spare_id(struct tracks *tracks)
{
	return tracks->first_id + SPARE_IDS + tracks->spare_ids++ % (IDS_PER_HOST - SPARE_IDS);
}

static void name_process(const struct tracks *tracks, struct track_id id, const char *name)
{
	autofree char *text =
		mem_format("%s%s%s", tracks->host ?: "", tracks->host ? ": " : "", name);

	trace_writer_name(tracks->writer, id, "process_name", text);
}

struct track_id tracks_group(struct tracks *tracks, enum track_group group)
{
	static const char *const names[GROUPS] = { "CPUs", "Split of each CPU" };
	uint32_t pid = tracks->first_id + GROUP_IDS + group;
	struct track_id id = { pid, pid };

	if (!tracks->has_group[group])
		name_process(tracks, id, names[group]);
	tracks->has_group[group] = true;
	return id;
}

static char *cpu_track_name(enum track_kind kind, int cpu)
{
	const char *class = kind >= TRACK_WORK ? class_name(CLASS_IRQ + kind - TRACK_WORK) : NULL;

	if (kind < TRACK_TIME_SLICES)
		return mem_strdup(kind == TRACK_LOSSES ? "Losses" : "Lost events");
	if (cpu == NO_ID)
		return mem_format("Any CPU %s", class ?: "tasks");
	return class ? mem_format("CPU %d %s", cpu, class) : mem_format("CPU %d", cpu);
}

struct track *tracks_cpu(struct tracks *tracks, enum track_kind kind, int cpu)
{
	struct track_key key = { .id = cpu, .kind = kind };
	struct track *track = hash_get(tracks->of_cpus, key, &key, sizeof(key));
	uint32_t index = cpu == NO_ID ? IDS_PER_KIND - 1 : (uint32_t)cpu % IDS_PER_KIND;

	if (track->name)
		return track;
	track->name = cpu_track_name(kind, cpu);
	track->id = tracks_group(tracks, GROUP_CPUS);
	track->id.tid += kind * IDS_PER_KIND + index;
	trace_writer_name(tracks->writer, track->id, "thread_name", track->name);
	return track;
}

/* Returns whether the name has changed. */
static bool update_name(char **name, const char *latest)
{
	if (*name && (!latest || strcmp(*name, latest) == 0))
		return false;
	free(*name);
	*name = mem_strdup(latest ?: ROW_UNKNOWN);
	return true;
}

/* A thread whose process is not known stands alone. */
struct track *tracks_thread(struct tracks *tracks, const struct task *task, const char *comm)
{
	bool has_tid = task->id.tid > 0;
	struct track_key key = { .start_ns = has_tid ? 0 : task->id.start_ns, .id = task->id.tid };
	struct track *track = hash_get(tracks->of_threads, key, &key, sizeof(key));
	uint32_t old_pid = track->id.pid;

	if (!track->id.tid)
		track->id.tid = has_tid ? tracks->first_id + task->id.tid : spare_id(tracks);
	track->id.pid =
		task->id.pid > 0 ? tracks->first_id + task->id.pid : old_pid ?: track->id.tid;
	if (update_name(&track->process, task->process ?: track->process ?: comm) ||
	    track->id.pid != old_pid)
		name_process(tracks, track->id, track->process);
	if (update_name(&track->name, comm) || track->id.pid != old_pid)
		trace_writer_name(tracks->writer, track->id, "thread_name", track->name);
	return track;
}

static uint64_t free_from(const struct lane *lane, enum nesting nesting)
{
	return nesting == NESTS_AROUND ? lane->outer_end_ns : lane->end_ns;
}

static struct lane *free_lane(struct tracks *tracks, struct track *track, uint64_t start_ns,
			      enum nesting nesting)
{
	struct track_id id = track->id;
	struct lane *added;

	array_for_each(lane, track->lanes, track->nr_lanes) {
		if (start_ns >= free_from(lane, nesting) || lane - track->lanes == MAX_LANES - 1)
			return lane;
	}
	if (track->nr_lanes) {
		id.tid = spare_id(tracks);
		trace_writer_name(tracks->writer, id, "thread_name", track->name);
	}
	added = array_push(track->lanes, track->nr_lanes);
	*added = (struct lane){ .tid = id.tid };
	return added;
}

struct track_id tracks_lane(struct tracks *tracks, struct track *track, struct axis_range *range,
			    enum nesting nesting)
{
	uint64_t latest_start_ns = MIN(range->start_ns + ROUNDING_NS, range->end_ns);
	struct lane *lane = free_lane(tracks, track, latest_start_ns, nesting);

	range->start_ns = MIN(MAX(range->start_ns, free_from(lane, nesting)), latest_start_ns);
	lane->end_ns = MAX(lane->end_ns, range->end_ns);
	if (nesting != NESTS_INSIDE)
		lane->outer_end_ns = lane->end_ns;
	return (struct track_id){ track->id.pid, lane->tid };
}

static void track_free(struct track *track)
{
	free(track->name);
	free(track->process);
	free(track->lanes);
	free(track);
}

void tracks_forget_threads(struct tracks *tracks)
{
	hash_free(tracks->of_threads, track_free);
}

void tracks_release(struct tracks *tracks)
{
	tracks_forget_threads(tracks);
	hash_free(tracks->of_cpus, track_free);
}
