#include "cmd/triggers/triggers.h"

#include "cmd/triggers/detector.h"
#include "cmd/triggers/save_files.h"
#include "cmd/triggers/saver.h"
#include "system/machine.h"
#include "util/log.h"
#include "util/opener.h"
#include "util/text.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* A save has at most this much of an event beyond its threshold, so that its size is bounded. */
#define MAX_EVENT_NS (300 * NS_PER_S)

struct triggers {
	const struct options *options;
	struct detector *detectors; /* one for each condition */
	struct saver *saver;	    /* NULL if the recording is a stream */
	uint64_t end_ns;	    /* of the latest window */

	struct save *pending;	/* for a condition; or NULL */
	struct save *requested; /* by USR2; or NULL */
	uint64_t saved_ns;	/* where the latest save for a condition ends */
};

/* Standard output may be a file, but it has no path from which to read it back. */
static bool is_stream(const char *path)
{
	struct stat info;

	return !path || path_names_file(path, STDOUT_FILENO) ||
	       (!stat(path, &info) && !S_ISREG(info.st_mode));
}

bool triggers_may_save(const struct options *options)
{
	const char *path = options->recorder.path;

	if (!options->triggers.nr_conditions)
		return true;
	if (is_stream(path))
		log_error("with --save-on, -o must name a regular file, since saves go beside it");
	else if (!save_files_can_create(path))
		log_error("cannot create saves beside %s: %s", path, strerror(errno));
	else
		return true;
	return false;
}

static void set_incident(struct save *save, const struct incident *incident)
{
	save->incident = *incident;
	save->incident.row.runtime = save->incident.row.latency = NULL;
	row_pool_strings(&save->incident.row, &save->names);
}

/* Writing one save must not start the next. */
static bool is_recorder(const struct task *task)
{
	return task->id.pid == getpid() || !text_compare(task->process, OPENER_NAME);
}

/* Whether it is a later report of an incident that was open. */
static bool continues(const struct incident *later, const struct incident *open)
{
	return open->is_open && later->condition == open->condition &&
	       later->start_ns < open->end_ns &&
	       (later->row.class == CLASS_TASK ? !task_compare(&later->row.task, &open->row.task)
					       : !row_compare_keys(&later->row, &open->row));
}

/* Of the incidents in one window, the save is named for the worst of the first condition. */
static bool outranks(const struct incident *other, const struct save *save)
{
	const struct incident *first = &save->incident;

	return !save->wall_ns && other->condition == first->condition &&
	       (COMPARE(other->percent, first->percent)
			?: COMPARE(other->length_ns, first->length_ns)) > 0;
}

/*
 * An incident that began before the end of the latest save is in that save, so one that goes on for
 * hours fires only once. For the same reason, an open one does not prolong its save until it ends.
 */
static void take_incident(const struct incident *incident, void *context)
{
	struct triggers *triggers = context;
	const struct trigger_settings *settings = &triggers->options->triggers;
	struct save *save = triggers->pending;

	if (is_recorder(&incident->row.task) || incident->start_ns < triggers->saved_ns ||
	    (triggers->saved_ns && incident->end_ns < triggers->saved_ns + settings->rest_ns))
		return;
	if (!save || outranks(incident, save)) {
		save = triggers->pending = save ?: mem_alloc(1, sizeof(*save));
		save->to_ns = incident->end_ns + settings->after_ns;
		set_incident(save, incident);
	} else if (continues(incident, &save->incident)) {
		double peak = MAX(incident->percent, save->incident.percent);

		save->to_ns =
			incident->is_open ? save->to_ns : incident->end_ns + settings->after_ns;
		set_incident(save, incident);
		save->incident.percent = peak;
	}
}

static void triggers_free(struct triggers *triggers)
{
	array_for_each(detector, triggers->detectors, triggers->options->triggers.nr_conditions)
		detector_release(detector);
	free(triggers->detectors);
	save_free(triggers->pending);
	save_free(triggers->requested);
	free(triggers);
}

struct triggers *triggers_start(const struct options *options)
{
	const struct trigger_settings *settings = &options->triggers;
	struct triggers *triggers = mem_new(struct triggers, .options = options);
	int err = 0;

	triggers->detectors = mem_alloc(settings->nr_conditions, sizeof(*triggers->detectors));
	for (size_t i = 0; !err && i < settings->nr_conditions; i++) {
		triggers->detectors[i] =
			(struct detector){ &settings->conditions[i], &options->filter,
					   .sink = { take_incident, triggers } };
		err = detector_start(&triggers->detectors[i]);
	}
	if (!err && is_stream(options->recorder.path))
		return triggers;
	triggers->saver = err ? NULL : saver_start(options);
	if (triggers->saver)
		return triggers;
	triggers_free(triggers);
	return NULL;
}

void triggers_add_events(struct triggers *triggers, const struct events *events)
{
	array_for_each(detector, triggers->detectors, triggers->options->triggers.nr_conditions)
		detector_add_events(detector, events);
}

/* The save ends with the latest window. */
static void submit(struct triggers *triggers, struct save **slot, const char *recording)
{
	struct save *save = *slot;
	const struct incident *incident = &save->incident;
	uint64_t threshold_ns = incident->condition ? incident->condition->threshold_ns : 0;
	uint64_t back_ns = MIN(incident->end_ns - incident->start_ns, threshold_ns + MAX_EVENT_NS) +
			   triggers->options->triggers.before_ns;

	save->recording = names_add(&save->names, recording);
	save->boot = machine_identity()->boot;
	save->to_ns = triggers->end_ns;
	save->from_ns = MIN(incident->end_ns - MIN(back_ns, incident->end_ns), save->to_ns - 1);
	saver_add(triggers->saver, save);
	*slot = NULL;
}

static bool is_due(const struct triggers *triggers, const struct save *save)
{
	return save && save->to_ns <= triggers->end_ns;
}

void triggers_add_window(struct triggers *triggers, const struct snapshot *window,
			 struct recorder *recorder)
{
	autofree char *recording = NULL;
	struct save *pending;

	triggers->end_ns = window->end_ns;
	array_for_each(detector, triggers->detectors, triggers->options->triggers.nr_conditions)
		detector_add_window(detector, window);
	pending = triggers->pending;
	if (!pending && !triggers->requested)
		return;
	/* So --keep-size merges no interval after an incident. The recorder keeps any error. */
	recorder_flush(recorder);
	recording = recorder_path(recorder);
	if (pending)
		pending->wall_ns = snapshot_wall_ns(window, pending->incident.start_ns);
	if (is_due(triggers, triggers->requested))
		submit(triggers, &triggers->requested, recording);
	if (is_due(triggers, pending)) {
		triggers->saved_ns = window->end_ns;
		submit(triggers, &triggers->pending, recording);
	}
}

bool triggers_save_now(struct triggers *triggers)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!triggers->saver) {
		log_error("USR2 saves nothing, since the recording is not in a regular file");
		return false;
	}
	triggers->requested = triggers->requested
				      ?: mem_new(struct save,
						 .incident = { .row = row_blank(CLASS_NONE),
							       .start_ns = now,
							       .end_ns = now },
						 .wall_ns = clock_ns(CLOCK_REALTIME), .to_ns = now);
	return true;
}

bool triggers_finish(struct triggers *triggers, const char *recording)
{
	bool is_complete;

	if (triggers->requested && triggers->end_ns)
		submit(triggers, &triggers->requested, recording);
	if (triggers->pending && triggers->pending->wall_ns)
		submit(triggers, &triggers->pending, recording);
	is_complete = !triggers->saver || saver_finish(triggers->saver);
	triggers_free(triggers);
	return is_complete;
}
