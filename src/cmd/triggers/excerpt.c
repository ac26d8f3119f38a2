#include "cmd/triggers/excerpt.h"

#include "cmd/triggers/save_files.h"
#include "file/recording.h"
#include "util/cleanup.h"
#include "util/outfile.h"
#include "util/text.h"
#include "view/why/report.h"

#include <fcntl.h>

/* A save leaves this much free. On a full disk the recording would give up its oldest data. */
#define RESERVED_BYTES (256 << 10)

#define MAX_SUM_BYTES (4 << 20)

struct copy {
	struct excerpt *excerpt;
	struct origin origin;
	struct recorder *recorder; /* opened for the first data, whose time its header needs */
	uint64_t reached_ns;	   /* the end of the latest window that was read */
	bool failed;
};

static bool has_room(const struct excerpt *excerpt)
{
	return save_files_room(excerpt->file.path) >= RESERVED_BYTES;
}

static bool open_file(struct copy *copy, uint64_t wall_ns)
{
	const struct excerpt *excerpt = copy->excerpt;
	const struct condition *condition = excerpt->save->incident.condition;
	struct origin_details *details = &copy->origin.details;

	if (copy->recorder)
		return true;
	copy->origin.wall_ns = wall_ns;
	copy->origin.whole_run = false;
	snprintf(details->trigger, sizeof(details->trigger), "%s",
		 condition ? condition->text : "USR2");
	snprintf(details->saved_as, sizeof(details->saved_as), "%s", basename(excerpt->file.path));
	copy->recorder = recorder_open(&excerpt->file, &copy->origin);
	return copy->recorder;
}

/* USR2 has no incident, so all of its save is explained. */
static bool touches_incident(const struct save *save, uint64_t start_ns, uint64_t end_ns)
{
	const struct incident *incident = &save->incident;

	return !incident->condition || (end_ns > incident->start_ns && start_ns < incident->end_ns);
}

static bool is_in_save(const struct trace_event *event, const void *context)
{
	const struct save *save = context;

	return event->end_ns >= save->edge_ns && event->end_ns <= save->to_ns;
}

static bool is_in_incident(const struct trace_event *event, const void *save)
{
	return touches_incident(save, event->start_ns, event->end_ns);
}

static void copy_events(struct copy *copy, struct events *events)
{
	const struct save *save = copy->excerpt->save;
	uint64_t into_window_ns;

	events_keep(events, is_in_save, save);
	/* Marks of loss stay, even from before the save. */
	if (!events->count || events->at[events->count - 1].end_ns < save->edge_ns)
		return;
	into_window_ns = events->at->end_ns - MIN(save->edge_ns, events->at->end_ns);
	copy->failed = !open_file(copy, event_end_wall_ns(events->at) -
						into_window_ns % save->interval_ns) ||
		       recorder_add_events(copy->recorder, events);
	events_keep(events, is_in_incident, save);
	why_style_add_events(&copy->excerpt->style, events);
}

static void copy_window(struct copy *copy, struct snapshot *window)
{
	struct excerpt *excerpt = copy->excerpt;
	const struct save *save = excerpt->save;

	/* With -f, the file of an earlier boot stays until there is room for the first window. */
	if (text_compare(window->boot, save->boot))
		return;
	copy->reached_ns = window->end_ns;
	if (window->end_ns <= save->from_ns || window->start_ns >= save->to_ns)
		return;
	snapshot_coalesce(window);
	copy->failed =
		!open_file(copy, window->wall_ns) || recorder_add_window(copy->recorder, window);
	excerpt->length_ns += snapshot_length(window);
	if (!touches_incident(save, window->start_ns, window->end_ns))
		return;
	sum_add_copy(&excerpt->incident, window, ALL_SECTIONS);
	if (snapshot_size(excerpt->incident.snapshot).bytes > MAX_SUM_BYTES)
		snapshot_evict(excerpt->incident.snapshot, MAX_SUM_BYTES);
}

/* Returns false if the disk has filled up. */
static bool copy_all(struct copy *copy, struct source *source)
{
	struct snapshot *next;

	while (!copy->failed && copy->reached_ns < copy->excerpt->save->to_ns) {
		enum source_status status = source->next(source, &next);

		if (status == SOURCE_BATCH)
			copy_events(copy, next->events);
		else if (status == SOURCE_WINDOW)
			copy_window(copy, next);
		else
			break;
		snapshot_free(next);
		if (copy->recorder && !has_room(copy->excerpt))
			return false;
	}
	return true;
}

/* What can be read of a damaged recording is saved all the same. */
static enum excerpt_status judge(const struct copy *copy, const char *problem)
{
	struct excerpt *excerpt = copy->excerpt;
	const struct save *save = excerpt->save;

	if (!copy->failed && !problem && copy->reached_ns < save->to_ns && !excerpt->may_end_early)
		return EXCERPT_TOO_EARLY;
	if (copy->failed)
		excerpt->problem = mem_format("%s cannot be written", excerpt->file.path);
	else if (!excerpt->length_ns)
		excerpt->problem =
			mem_format("%s %s", save->recording, problem ?: "does not have that time");
	return excerpt->problem ? EXCERPT_FAILED : EXCERPT_WRITTEN;
}

/* Whoever may read the recording may read its saves. */
static void copy_rights(const char *recording, const char *path)
{
	autoclose int from = open(recording, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	autoclose int to = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	file_copy_rights(from, to);
}

static enum excerpt_status close_file(struct copy *copy, enum excerpt_status status)
{
	struct excerpt *excerpt = copy->excerpt;

	if (recorder_close(copy->recorder, status == EXCERPT_WRITTEN) &&
	    status == EXCERPT_WRITTEN) {
		copy->failed = true;
		status = judge(copy, NULL);
	}
	if (status == EXCERPT_WRITTEN)
		copy_rights(excerpt->save->recording, excerpt->file.path);
	else if (!copy->failed)
		unlink(excerpt->file.path);
	return status;
}

enum excerpt_status excerpt_write(struct excerpt *excerpt)
{
	const struct save *save = excerpt->save;
	struct progress progress = { .hidden = true };
	struct copy copy = { .excerpt = excerpt };
	enum excerpt_status status;
	struct recording *recording;
	struct source *source;

	if (!has_room(excerpt))
		return EXCERPT_NO_ROOM;
	recording = recording_open(save->recording, &progress);
	source = &recording->file.source;
	recording->given_span.start = (struct moment){ MOMENT_MONOTONIC, save->edge_ns };
	recording->may_seek = true;
	if (!recording->file.problem)
		recording_begin(recording, ALL_SECTIONS);
	copy.origin = source->origin;
	status = recording->file.problem || copy_all(&copy, source)
			 ? judge(&copy, recording->file.problem)
			 : EXCERPT_NO_ROOM;
	source->close(source);
	return copy.recorder ? close_file(&copy, status) : status;
}

void excerpt_release(struct excerpt *excerpt)
{
	free(excerpt->problem);
	snapshot_free(excerpt->incident.snapshot);
	why_style_release(&excerpt->style);
}
