#include "cmd/run/run.h"

#include "cmd/run/output.h"
#include "cmd/run/results.h"
#include "cmd/run/targets.h"
#include "cmd/run/workload.h"
#include "cmd/triggers/triggers.h"
#include "driver/driver.h"
#include "file/merge_reader.h"
#include "file/replay.h"
#include "live/live.h"
#include "system/memory.h"
#include "util/budget.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/opener.h"
#include "util/units.h"
#include "util/watchdog.h"

#include <errno.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* For the BPF programs, their links and the maps. */
#define MIN_OPEN_FILES 192

#define DEFAULT_MEMORY_MIB 256
#define MEMORY_MIB_PER_CPU 8

enum {
	WATCHED_SIGNALS,
	WATCHED_OUTPUT,
};

struct run {
	struct sink sink;
	struct options *options;
	struct source *source;
	struct workload workload;
	struct results results;
	int signals;
	bool is_open; /* results_open() has succeeded */
};

/* Must run before any thread starts, so that all threads inherit the signal mask. */
static int block_signals(struct run *run)
{
	static const int blocked[] = { SIGUSR1, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(blocked); i++)
		sigaddset(&mask, blocked[i]);
	if (run->options->triggers.is_enabled)
		sigaddset(&mask, SIGUSR2);
	/* If the parent left SIGCHLD ignored, the kernel would discard the workload's status. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &mask, &run->workload.mask);
	run->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	if (run->signals < 0)
		log_error("cannot create a signalfd: %s", strerror(errno));
	return run->signals < 0 ? -1 : watchdog_start();
}

/* A profile holds a descriptor for each perf event on each CPU, and for each sampled binary. */
static bool raise_open_file_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	return limit.rlim_max >= MIN_OPEN_FILES;
}

static void handle_signals(struct run *run)
{
	struct signalfd_siginfo info;

	while (read(run->signals, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGUSR1) {
			run->results.peek = true;
			run->source->end_window(run->source, false);
		} else if (info.ssi_signo == SIGUSR2 && triggers_save_now(run->results.triggers)) {
			run->source->end_window(run->source, false);
		} else if (info.ssi_signo == SIGCHLD && workload_reap(&run->workload)) {
			run->source->end_window(run->source, true);
		}
	}
}

/* Returns false if the output is a pipe whose reader has gone. */
static bool wake(struct sink *sink)
{
	struct pollfd *output = &sink->watched[WATCHED_OUTPUT];

	if (output->revents)
		output->fd = -1;
	handle_signals((struct run *)sink);
	return !(output->revents & POLLERR);
}

/* A run on files opens its outputs at the first snapshot, so that bad input replaces no file. */
static bool put(struct sink *sink, struct snapshot *snapshot, enum source_status status)
{
	struct run *run = (struct run *)sink;

	run->is_open = run->is_open || !results_open(&run->results, &run->source->origin);
	if (run->is_open)
		return results_put(&run->results, snapshot, status);
	snapshot_free(snapshot);
	return false;
}

static void announce(const struct options *options)
{
	uint64_t duration = options->query.duration_ns;

	if (options->workload)
		log_note("Measuring while %s runs...", options->workload[0]);
	else if (duration)
		log_note("Measuring for %s...", time_text(duration).text);
	else
		log_note("Measuring... Ctrl-C stops%s.",
			 options->prints && !options->query.events ? " and prints the result" : "");
}

/* Returns the exit status. A workload that was killed only because -T expired has not failed. */
static int finish_workload(struct run *run)
{
	bool outlived = run->workload.pid && !workload_reap(&run->workload);

	workload_end(&run->workload, watchdog_signal() ?: SIGTERM);
	return outlived && !watchdog_signal() ? EXIT_SUCCESS : run->workload.status;
}

static bool takes_standard_output(const struct options *options)
{
	return options->prints ? !options->output : !options->recorder.path;
}

static int measure(struct run *run, enum source_status *last)
{
	const struct options *options = run->options;

	announce(options);
	run->sink.wake = wake;
	run->sink.nr_watched = SINK_DESCRIPTORS;
	run->sink.watched[WATCHED_SIGNALS] =
		(struct pollfd){ .fd = run->signals, .events = POLLIN };
	run->sink.watched[WATCHED_OUTPUT].fd =
		options->prints || takes_standard_output(options) ? fileno(options->view.out) : -1;
	run->workload.output_to_stderr = takes_standard_output(options) &&
					 !(options->prints && options->view.format->for_people);
	if (options->workload && workload_start(&run->workload, options->workload))
		return run->workload.status;
	*last = driver_run(run->source, &run->sink);
	return finish_workload(run);
}

static void stop_source(void *context)
{
	struct run *run = context;

	run->source->end_window(run->source, true);
	workload_signal(&run->workload, watchdog_signal());
}

static char *give_up(void *context)
{
	struct run *run = context;

	workload_signal(&run->workload, SIGKILL);
	return results_describe_loss(&run->results);
}

static int run_live(struct run *run)
{
	enum source_status last = SOURCE_WAIT;
	int status = EXIT_FAILURE;

	watchdog_set_client(&(struct watchdog_client){ stop_source, give_up, run });
	run->is_open = !results_open(&run->results, &run->source->origin);
	if (run->is_open) {
		status = measure(run, &last);
		status = results_close(&run->results, last == SOURCE_LAST) ? EXIT_FAILURE : status;
	}
	watchdog_finish(status);
	return status;
}

static int run_files(struct run *run)
{
	enum source_status status = driver_run(run->source, &run->sink);

	if (!run->is_open || results_close(&run->results, status == SOURCE_LAST))
		return EXIT_FAILURE;
	return status == SOURCE_FAILED ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The default memory limit applies only to live runs. Files may use whatever is available. */
static void set_budget(const struct options *options)
{
	size_t mib = MAX(DEFAULT_MEMORY_MIB, MEMORY_MIB_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN));

	if (options->memory_mib || !options->files.paths)
		budget_set_cap((options->memory_mib ?: mib) << 20);
	memory_update_budget();
}

int run_prepare(struct options *options)
{
	if (!triggers_may_save(options) || !output_is_safe(options))
		return EXIT_FAILURE;
	set_budget(options);
	if (!raise_open_file_limit() && !options->files.paths) {
		log_error(
			"too many open files would be needed; raise the limit with `ulimit -n %d`",
			MIN_OPEN_FILES);
		return EXIT_FAILURE;
	}
	return options->files.paths ? EXIT_SUCCESS : targets_resolve(options);
}

struct source *run_open_source(const struct query *query, void *context)
{
	const struct options *options = context;

	return options->files.paths ? replay_open(query, &options->files)
				    : live_open(query, &options->live);
}

static int open_live(struct run *run)
{
	if (block_signals(run))
		return EXIT_FAILURE;
	watchdog_set_client(&(struct watchdog_client){ NULL, give_up, run });
	run->source = live_open(&run->options->query, &run->options->live);
	return run->source ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* If a file has none of the command's default classes, show the classes that it does have. */
static void fit_classes(struct options *options, const struct measured *in_file)
{
	struct query *query = &options->query;
	unsigned int *wanted = query->events	? &query->events
			       : query->runtime ? &query->runtime
						: &query->latency;
	unsigned int available = query->events	  ? in_file->events
				 : query->runtime ? in_file->runtime
						  : in_file->latency;

	if (options->classes_are_chosen || options_pick_tasks(options) || options->view.by ||
	    (query->sections & (SECTION(BLAME) | SECTION(SLEEPS))) || query->states)
		return;
	/* Saved --json trace events have no header, and were already filtered when saved. */
	if (query->events && !available)
		*wanted = options->filter.classes = CLASSES_ALL;
	else if (*wanted && available && !(*wanted & available))
		*wanted = options->filter.classes = available;
}

static int open_files(struct run *run)
{
	const struct query *query = &run->options->query;
	struct merge_reader *files;

	signal(SIGPIPE, SIG_IGN);
	files = merge_reader_open(&run->options->files, query);
	if (!files)
		return EXIT_FAILURE;
	fit_classes(run->options, &files->origin.measured);
	run->source = replay_new(files, query);
	run->results.shown.runtime = query->runtime;
	run->results.shown.latency = query->latency;
	run->results.shown.events = query->events;
	return EXIT_SUCCESS;
}

int run(struct options *options)
{
	struct run run = { .sink.put = put, .options = options };
	int status;

	options_add_task_keys(options);
	results_init(&run.results, options);
	getrlimit(RLIMIT_NOFILE, &run.workload.open_files);
	status = run_prepare(options);
	if (!status && query_has_stacks(&options->query))
		opener_start();
	status = status ?: (options->files.paths ? open_files : open_live)(&run);
	if (run.source) {
		if (run.source->start(run.source))
			status = EXIT_FAILURE;
		else
			status = options->files.paths ? run_files(&run) : run_live(&run);
		run.source->close(run.source);
	}
	watchdog_finish(status);
	return status;
}
