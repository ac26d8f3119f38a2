#include "cmd/run.h"

#include "live/cgroups.h"
#include "live/live.h"
#include "live/machine.h"
#include "live/workload.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/units.h"

#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct run {
	struct options *options;
	struct source *source;
	struct workload workload;
	struct snapshot *so_far; /* without -I, the windows that have been printed early */
	int signals;
	int stop_signal;
};

/* Before any thread starts, so that all of them inherit the mask. */
static int take_signals(struct run *run)
{
	static const int taken[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGCHLD, SIGPIPE };
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&mask, taken[i]);
	/* If a parent left it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &mask, &run->workload.mask);
	run->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	if (run->signals < 0)
		log_error("cannot make a signal descriptor: %s", strerror(errno));
	return run->signals < 0 ? -1 : 0;
}

/* A profile holds a descriptor for each event on each CPU, and for each file that it samples. */
static void allow_many_files(struct run *run)
{
	struct rlimit *first = &run->workload.open_files;

	getrlimit(RLIMIT_NOFILE, first);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ first->rlim_max, first->rlim_max });
}

static void handle_signals(struct run *run)
{
	struct signalfd_siginfo info;

	while (read(run->signals, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGUSR1) {
			run->source->cut(run->source, false);
		} else if (info.ssi_signo == SIGCHLD) {
			if (workload_reap(&run->workload))
				run->source->cut(run->source, true);
		} else if (info.ssi_signo != SIGPIPE) {
			run->stop_signal = (int)info.ssi_signo;
			run->source->cut(run->source, true);
		}
	}
}

/* A document cannot follow another. It replaces the last in a file, and elsewhere it must wait. */
static bool make_room(const struct options *options, bool last)
{
	FILE *out = options->view.out;

	if (!options->view.format->one_document)
		return true;
	return (options->output && !fseek(out, 0, SEEK_SET) && !ftruncate(fileno(out), 0)) || last;
}

static int print_window(struct run *run, struct snapshot *window, bool last)
{
	struct view *view = &run->options->view;
	int err;

	if (!view->repeats && (run->so_far || !last)) {
		run->so_far = run->so_far ?: snapshot_new();
		snapshot_merge(run->so_far, window);
		snapshot_free(window);
		window = snapshot_new();
		snapshot_merge(window, run->so_far);
	}
	err = make_room(run->options, last) ? view_print(view, window) : 0;
	snapshot_free(window);
	return err;
}

/* Returns 0, or the negative errno of a failed write. */
static int drive(struct run *run)
{
	struct pollfd watched[] = {
		{ .fd = run->source->fd, .events = POLLIN },
		{ .fd = run->signals, .events = POLLIN },
		{ .fd = fileno(run->options->view.out) }, /* for POLLERR: the pipe has no reader */
	};

	for (;;) {
		struct snapshot *window;
		enum source_status status;
		int err;

		poll(watched, ARRAY_SIZE(watched), -1);
		if (watched[2].revents & POLLERR)
			return -EPIPE;
		if (watched[2].revents)
			watched[2].fd = -1;
		handle_signals(run);
		status = run->source->next(run->source, &window);
		if (status == SOURCE_WAIT)
			continue;
		err = print_window(run, window, status == SOURCE_LAST);
		if (err || status == SOURCE_LAST)
			return err;
	}
}

static void announce(const struct options *options)
{
	uint64_t duration = options->request.duration_ns;

	if (options->workload)
		log_note("Measuring while %s runs...", options->workload[0]);
	else if (duration)
		log_note("Measuring for %s...", time_text(duration).text);
	else
		log_note("Measuring... Ctrl-C stops and prints the result.");
}

/* A command that is stopped only because the time is up has not failed. */
static int finish_workload(struct run *run)
{
	bool outlived = run->workload.pid && !workload_reap(&run->workload);

	workload_end(&run->workload, run->stop_signal ?: SIGTERM);
	return outlived && !run->stop_signal ? EXIT_SUCCESS : run->workload.status;
}

static int measure(struct run *run)
{
	const struct options *options = run->options;
	int err = run->source->start(run->source);
	int status;

	if (err) {
		log_error("cannot start the collector: %s", strerror(-err));
		return EXIT_FAILURE;
	}
	announce(options);
	run->workload.output_to_stderr = !options->output && !options->view.format->for_people;
	if (options->workload && workload_start(&run->workload, options->workload))
		return run->workload.status;
	err = drive(run);
	status = finish_workload(run);
	if (!err || err == -EPIPE)
		return status;
	log_error("cannot write %s: %s", options->output ?: "the result", strerror(-err));
	return EXIT_FAILURE;
}

/* After the hooks are attached, so that a failure to attach leaves an existing file as it was. */
static int measure_into_output(struct run *run)
{
	const char *path = run->options->output;
	const char *no_colour = getenv("NO_COLOR");
	struct view *view = &run->options->view;
	int status;

	view->out = path ? fopen(path, "we") : stdout;
	if (!view->out) {
		log_error("cannot write %s: %s", path, strerror(errno));
		return EXIT_FAILURE;
	}
	view->colour = isatty(fileno(view->out)) && !(no_colour && *no_colour) &&
		       strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
	status = measure(run);
	if (path && fclose(view->out) && status != EXIT_FAILURE) {
		log_error("cannot write %s: %s", path, strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}

static int check_targets(struct options *options)
{
	struct filter *filter = &options->filter;

	if (machine_check_cpus(&filter->cpus))
		return EXIT_USAGE;
	if (machine_check_tasks(&filter->pids, true) || machine_check_tasks(&filter->tids, false))
		return EXIT_FAILURE;
	filter->cgroup = options->cgroup ? cgroup_resolve(options->cgroup) : NULL;
	return options->cgroup && !filter->cgroup ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int open_and_measure(struct options *options)
{
	struct run run = { .options = options };
	int status = check_targets(options);

	if (status)
		return status;
	if (take_signals(&run))
		return EXIT_FAILURE;
	allow_many_files(&run);
	run.source = live_open(&options->request);
	if (!run.source)
		return EXIT_FAILURE;
	status = measure_into_output(&run);
	run.source->close(run.source);
	snapshot_free(run.so_far);
	return status;
}

int run(struct options *options)
{
	int status = open_and_measure(options);

	filter_release(&options->filter);
	return status;
}
