#include "cmd/triggers/saver.h"

#include "cmd/triggers/excerpt.h"
#include "cmd/triggers/save_files.h"
#include "cmd/triggers/summary.h"
#include "util/log.h"
#include "util/queue.h"
#include "util/thread.h"
#include "util/watchdog.h"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Before a retry the thread pauses for this long, plus so many times the length of the attempt. */
#define MIN_RETRY_NS NS_PER_S
#define RETRY_FACTOR 10

struct saver {
	const struct options *options;
	pthread_t thread;
	struct queue saves;
	int finish_fd; /* an eventfd, which stays readable once no more will be recorded */
	bool has_lost;
};

static bool await_finish(const struct saver *saver, uint64_t timeout_ns)
{
	struct timespec timeout = timespec_from_ns(timeout_ns);

	return ppoll(&(struct pollfd){ .fd = saver->finish_fd, .events = POLLIN }, 1, &timeout,
		     NULL) > 0;
}

static void conclude(const struct saver *saver, struct excerpt *excerpt, const char *incident)
{
	const struct options *options = saver->options;
	unsigned int deleted = save_files_trim(options->recorder.path, excerpt->file.path,
					       options->triggers.max_bytes);
	struct snapshot *windows = sum_take(&excerpt->incident);
	autofree char *finding = summary_of_finding(&excerpt->save->incident, windows,
						    &options->filter, &excerpt->style);
	autofree char *trimmed = mem_format(" Deleted %u older save%s to stay within --save-size.",
					    deleted, plural(deleted));

	log_note("Saved %s (%s) on %s. %s%s", excerpt->file.path,
		 time_text(excerpt->length_ns).text, incident, finding, deleted ? trimmed : "");
	snapshot_free(windows);
}

/* Logs how it ended, unless it is to be tried again. */
static enum excerpt_status attempt(struct saver *saver, const struct save *save,
				   const char *incident)
{
	const struct condition *condition = save->incident.condition;
	const struct recorder_options *recording = &saver->options->recorder;
	autofree char *path =
		save_files_new_path(recording->path, save->wall_ns,
				    condition ? quantity_name(condition->quantity) : "usr2");
	struct excerpt excerpt = { save,
				   { .path = path,
				     .skips_rollups = true,
				     .arguments = recording->arguments,
				     .nr_arguments = recording->nr_arguments },
				   .may_end_early = await_finish(saver, 0) };
	enum excerpt_status status = excerpt_write(&excerpt);

	/* The exit waits for this thread, so a reader that has stalled must not hold it. */
	log_set_blocking(false);
	if (status == EXCERPT_NO_ROOM && excerpt.may_end_early) {
		excerpt.problem = mem_strdup("the disk is full");
		status = EXCERPT_FAILED;
	}
	if (status == EXCERPT_WRITTEN)
		conclude(saver, &excerpt, incident);
	else if (status == EXCERPT_FAILED)
		log_error("cannot save, since %s. It was for %s.", excerpt.problem, incident);
	saver->has_lost |= status == EXCERPT_FAILED;
	excerpt_release(&excerpt);
	return status;
}

static void write_save(struct saver *saver, const struct save *save)
{
	autofree char *incident = summary_of_incident(save);
	bool has_warned = false;

	for (;;) {
		uint64_t began = clock_ns(CLOCK_MONOTONIC);
		enum excerpt_status status = attempt(saver, save, incident);

		if (status == EXCERPT_WRITTEN || status == EXCERPT_FAILED)
			return;
		if (status == EXCERPT_NO_ROOM && !has_warned)
			log_error("the disk is full, so a save waits for room. It is for %s.",
				  incident);
		has_warned |= status == EXCERPT_NO_ROOM;
		await_finish(saver,
			     MIN_RETRY_NS + RETRY_FACTOR * (clock_ns(CLOCK_MONOTONIC) - began));
	}
}

/* The finish is tested before the queue, since the last save is queued before the finish. */
static void *write_saves(void *argument)
{
	struct saver *saver = argument;
	struct pollfd watched[] = { { .fd = saver->finish_fd, .events = POLLIN },
				    { .fd = saver->saves.fd, .events = POLLIN } };

	while (!watched->revents) {
		poll(watched, ARRAY_SIZE(watched), -1);
		/* This thread cannot reuse what the others have freed, so that goes back first. */
		malloc_trim(0);
		for (struct save *save; (save = queue_pop(&saver->saves)); save_free(save))
			write_save(saver, save);
		malloc_trim(0);
	}
	return NULL;
}

static void saver_free(struct saver *saver)
{
	queue_release(&saver->saves, save_free);
	close(saver->finish_fd);
	free(saver);
}

struct saver *saver_start(const struct options *options)
{
	struct saver *saver =
		mem_new(struct saver, .options = options, .finish_fd = eventfd(0, EFD_CLOEXEC));

	log_require(saver->finish_fd >= 0, "create an eventfd");
	queue_init(&saver->saves);
	if (!thread_start(&saver->thread, write_saves, saver, "writing saves"))
		return saver;
	saver_free(saver);
	return NULL;
}

void saver_add(struct saver *saver, struct save *save)
{
	queue_push(&saver->saves, save);
}

bool saver_finish(struct saver *saver)
{
	bool has_lost;

	eventfd_write(saver->finish_fd, 1);
	watchdog_pause();
	pthread_join(saver->thread, NULL);
	watchdog_resume();
	has_lost = saver->has_lost;
	saver_free(saver);
	return !has_lost;
}
