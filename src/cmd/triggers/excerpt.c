#include "cmd/triggers/excerpt.h"

#include "cmd/triggers/save_files.h"
#include "file/fast_forward.h"
#include "util/cleanup.h"
#include "util/outfile.h"
#include "util/text.h"
#include "view/why/report.h"

#include <fcntl.h>

/* A save leaves this much free. On a full disk the recording would give up its oldest data. */
#define RESERVED_BYTES (256 << 10)

/* By how much the sum of an incident's windows may outgrow the largest of them. */
#define SUM_BYTES (2 << 20)

/* The whole windows that the recording has of the save's time. */
struct extent {
	struct origin origin; /* with the time of the first */
	uint64_t start_ns;    /* 0 if there is none */
	uint64_t end_ns;      /* of the last window that was read, even if it is before the save */
};

static bool has_room(const struct excerpt *excerpt)
{
	return save_files_room(excerpt->file.path) >= RESERVED_BYTES;
}

/* With -f, the file of an earlier boot stays until there is room for the first window. */
static void extend(struct extent *extent, const struct save *save, const struct snapshot *window)
{
	if (text_compare(window->boot, save->boot))
		return;
	extent->end_ns = window->end_ns;
	if (extent->start_ns || window->end_ns <= save->from_ns || window->start_ns >= save->to_ns)
		return;
	extent->start_ns = window->start_ns;
	extent->origin.wall_ns = window->wall_ns;
}

/*
 * Trace events come before their window, so a first pass finds where the copy begins. What can be
 * read of a damaged recording is saved all the same.
 */
static enum excerpt_status find_extent(struct excerpt *excerpt, struct extent *extent)
{
	const struct save *save = excerpt->save;
	struct progress progress = { .hidden = true };
	struct recording *recording =
		fast_forward_open(save->recording, save->from_ns, 0, &progress);
	struct file_source *file = &recording->file;
	enum excerpt_status status = EXCERPT_WRITTEN;
	struct snapshot *window;

	*extent = (struct extent){ .origin = file->source.origin };
	for (; !file->problem && extent->end_ns < save->to_ns &&
	       fast_forward_next(recording, &window) == SOURCE_WINDOW;
	     snapshot_free(window))
		extend(extent, save, window);
	if (!file->problem && extent->end_ns < save->to_ns && !excerpt->may_end_early) {
		status = EXCERPT_TOO_EARLY;
	} else if (!extent->start_ns) {
		excerpt->problem = mem_format("%s %s", save->recording,
					      file->problem ?: "does not have that time");
		status = EXCERPT_FAILED;
	}
	file->source.close(&file->source);
	return status;
}

static struct recorder *open_file(const struct excerpt *excerpt, struct origin origin)
{
	const struct condition *condition = excerpt->save->incident.condition;
	struct origin_details *details = &origin.details;

	origin.whole_run = false;
	snprintf(details->trigger, sizeof(details->trigger), "%s",
		 condition ? condition->text : "USR2");
	snprintf(details->saved_as, sizeof(details->saved_as), "%s", basename(excerpt->file.path));
	return recorder_open(&excerpt->file, &origin);
}

/* USR2 has no incident, so all of its save is explained. */
static bool touches_incident(const struct save *save, uint64_t start_ns, uint64_t end_ns)
{
	const struct incident *incident = &save->incident;

	return !incident->condition || (end_ns > incident->start_ns && start_ns < incident->end_ns);
}

static bool is_in_extent(const struct trace_event *event, const void *extent)
{
	return event->end_ns >= ((const struct extent *)extent)->start_ns;
}

static bool is_in_incident(const struct trace_event *event, const void *save)
{
	return touches_incident(save, event->start_ns, event->end_ns);
}

static int copy_events(struct excerpt *excerpt, const struct extent *extent,
		       struct recorder *recorder, struct events *events)
{
	int err;

	/* Marks of loss pass any filter. */
	if (!is_in_extent(&events->at[events->count - 1], extent))
		return 0;
	events_keep(events, is_in_extent, extent);
	err = recorder_add_events(recorder, events);
	events_keep(events, is_in_incident, excerpt->save);
	why_style_add_events(&excerpt->style, events);
	return err;
}

/* Takes over the window. */
static void add_to_incident(struct excerpt *excerpt, struct snapshot *window)
{
	excerpt->window_bytes = MAX(excerpt->window_bytes, snapshot_size(window).bytes);
	sum_add(&excerpt->incident, window);
	if (snapshot_size(excerpt->incident.snapshot).bytes > excerpt->window_bytes + SUM_BYTES)
		snapshot_evict(excerpt->incident.snapshot, excerpt->window_bytes + SUM_BYTES);
}

/* Takes over the window or the batch. Returns whether more is to be copied. */
static bool copy_next(struct excerpt *excerpt, const struct extent *extent,
		      struct recorder *recorder, struct snapshot *next, bool is_batch)
{
	bool goes_on = true;

	if (is_batch) {
		goes_on = !copy_events(excerpt, extent, recorder, next->events);
	} else if (next->end_ns > extent->start_ns) {
		snapshot_coalesce(next);
		excerpt->length_ns += snapshot_length(next);
		goes_on = !recorder_add_window(recorder, next) && next->end_ns < extent->end_ns;
		if (touches_incident(excerpt->save, next->start_ns, next->end_ns)) {
			add_to_incident(excerpt, next);
			return goes_on;
		}
	}
	snapshot_free(next);
	return goes_on;
}

/* Returns false if the disk has filled up. The recorder keeps any error of its own. */
static bool copy(struct excerpt *excerpt, const struct extent *extent, struct recorder *recorder)
{
	struct progress progress = { .hidden = true };
	struct recording *recording = fast_forward_open(excerpt->save->recording, extent->start_ns,
							ALL_SECTIONS, &progress);
	bool is_done = recording->file.problem, fits = true;
	struct snapshot *next;

	while (!is_done && fits) {
		enum source_status status = fast_forward_next(recording, &next);

		is_done = !next ||
			  !copy_next(excerpt, extent, recorder, next, status == SOURCE_BATCH);
		fits = has_room(excerpt);
	}
	recording->file.source.close(&recording->file.source);
	return fits;
}

/* Whoever may read the recording may read its saves. */
static void copy_rights(const char *recording, const char *path)
{
	autoclose int from = open(recording, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	autoclose int to = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	file_copy_rights(from, to);
}

enum excerpt_status excerpt_write(struct excerpt *excerpt)
{
	struct extent extent;
	enum excerpt_status status =
		has_room(excerpt) ? find_extent(excerpt, &extent) : EXCERPT_NO_ROOM;
	struct recorder *recorder;
	bool fits;

	if (status != EXCERPT_WRITTEN)
		return status;
	recorder = open_file(excerpt, extent.origin);
	fits = recorder && copy(excerpt, &extent, recorder);
	if (!recorder || recorder_close(recorder, fits)) {
		excerpt->problem = mem_format("%s cannot be written", excerpt->file.path);
		return EXCERPT_FAILED;
	}
	if (!fits) {
		unlink(excerpt->file.path);
		return EXCERPT_NO_ROOM;
	}
	copy_rights(excerpt->save->recording, excerpt->file.path);
	return EXCERPT_WRITTEN;
}

void excerpt_release(struct excerpt *excerpt)
{
	free(excerpt->problem);
	snapshot_free(excerpt->incident.snapshot);
	why_style_release(&excerpt->style);
}
