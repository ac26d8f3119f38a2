/* Opens the full screen in place of a report. */

#include "tui/screen.h"
#include "cmd/run/episodes.h"
#include "cmd/run/run.h"
#include "tui/terminal.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/opener.h"

#include <string.h>

bool screen_is_wanted(const struct options *options)
{
	const struct view *view = &options->view;
	bool one_task_key = !(view->by & ~BY_TASK_KEYS) && !(view->by & (view->by - 1));

	for (size_t i = 0; i < options->nr_inputs; i++) {
		if (strcmp(options->files.paths[i], "-") == 0)
			return false;
	}
	return !options->plain && !options->query.duration_ns && !options->workload &&
	       one_task_key && !view->fields.count && !view->histograms && !view->summary &&
	       terminal_is_capable();
}

/* A file name from the current time, which the caller frees. */
static char *unused_path(void)
{
	time_t now = time(NULL);
	char name[32];
	struct tm tm;

	strftime(name, sizeof(name), "%Y%m%d-%H%M%S.kwork", localtime_r(&now, &tm));
	return path_unused(name);
}

static void drop_cmdline(struct task *task, struct names *names, void *unused)
{
	task->cmdline = NULL;
}

static int save_window(struct recorder *recorder, const struct snapshot *window, bool with_cmdlines)
{
	struct snapshot *copy = snapshot_copy(window, ALL_SECTIONS);
	int err;

	if (!with_cmdlines)
		snapshot_update_tasks(copy, drop_cmdline, NULL);
	err = recorder_add_window(recorder, copy);
	snapshot_free(copy);
	return err;
}

static void save(struct history_entry *const *entries, size_t count, struct origin origin,
		 void *context)
{
	const struct options *options = context;
	autofree char *path = unused_path();
	struct recorder_options file = { .path = path,
					 .arguments = options->recorder.arguments,
					 .nr_arguments = options->recorder.nr_arguments };
	struct recorder *recorder;
	uint64_t length_ns = 0;
	int err = 0;

	origin.wall_ns = entries[0]->window->wall_ns;
	for (size_t i = 0; i < count; i++)
		measured_add(&origin.measured, &entries[i]->window->measured);
	recorder = recorder_open(&file, &origin);
	if (!recorder)
		return;
	for (size_t i = 0; !err && i < count; i++) {
		err = save_window(recorder, entries[i]->window, options->cmdlines);
		length_ns += snapshot_length(entries[i]->window);
	}
	if (!recorder_close(recorder, true))
		log_note("Wrote %s, with %s.", path, time_text(length_ns).text);
}

static struct episodes find_episodes(void *options, const atomic_bool *cancelled)
{
	return episodes_of_files(options, cancelled);
}

int run_screen(struct options *options, bool on_profile)
{
	struct screen_options screen = { .tab = on_profile ? TAB_PROFILE : TAB_TASKS,
					 .of_files = options->files.paths,
					 .zero = options->zero,
					 .row_limit = options->files.row_limit,
					 .query = &options->query,
					 .view = &options->view,
					 .open = run_open_source,
					 .save = save,
					 .find_episodes = find_episodes,
					 .context = options };
	struct hist_spec *spec = &options->view.profile.spec;
	int status;

	options_add_task_keys(options);
	status = run_prepare(options);
	if (!spec->nr_keys)
		*spec = (struct hist_spec){ .keys = { DIM_DSO, DIM_SYMBOL }, .nr_keys = 2 };
	if (!options->files.paths && !on_profile)
		options_choose_events(options);
	if (!on_profile && options->filter.classes &&
	    !(options->filter.classes & CLASS_BIT(CLASS_TASK)))
		screen.tab = TAB_WORK;

	screen.samples_miss_irqs = options->live.perf_events.at->misses_irqs;
	if (status)
		return status;
	opener_start();
	return screen_run(&screen);
}
