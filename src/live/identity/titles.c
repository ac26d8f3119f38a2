#include "live/identity/titles.h"

#include "live/identity/cmdline.h"
#include "live/identity/process_table.h"
#include "util/jobs.h"
#include "util/units.h"

#define TITLE_EVERY_NS NS_PER_S
#define TITLES_PER_POLL 64
#define CLOSING_WAIT_NS (100 * NS_PER_MS)

struct title {
	struct kw_process_id id;
	char *text; /* NULL if it could not be read */
};

struct title_batch {
	struct job job;
	struct title *at;
	size_t count;
	_Atomic size_t done;
	_Atomic bool is_abandoned;
};

static void read_titles(void *argument)
{
	struct title_batch *batch = argument;

	for (; batch->done < batch->count && !batch->is_abandoned; batch->done++)
		batch->at[batch->done].text = cmdline_read(batch->at[batch->done].id.pid);
}

/* A batch whose job hangs cannot be freed, and is left behind. */
static void title_batch_free(struct title_batch *batch)
{
	if (!batch)
		return;
	batch->is_abandoned = true;
	if (!job_wait(&batch->job, CLOSING_WAIT_NS))
		return;
	array_for_each(title, batch->at, batch->count)
		free(title->text);
	free(batch->at);
	free(batch);
}

static void start_titles(struct processes *processes, size_t max)
{
	struct title_batch batch = { 0 };
	struct process *process, *next;

	DL_FOREACH_SAFE(processes->running, process, next) {
		if (batch.count == max)
			break;
		if (!process->cmdline_is_wanted || process->title_due_ns > processes->now_ns)
			continue;
		*array_push(batch.at, batch.count) = (struct title){ .id = process->id };
		process->title_due_ns = processes->now_ns + TITLE_EVERY_NS;
		DL_DELETE(processes->running, process);
		DL_APPEND(processes->running, process);
	}
	processes->titles = batch.count ? mem_dup(&batch, sizeof(batch)) : NULL;
	if (processes->titles)
		job_start(&processes->titles->job, read_titles, processes->titles, JOB_URGENT);
}

/*
 * A title counts only if its program was still running after the read, so the ring is drained
 * first. The process at which a batch hangs is never read again.
 */
static void finish_titles(struct processes *processes)
{
	struct title_batch *batch = processes->titles;
	size_t done = batch->done;

	processes_drain(processes);
	for (size_t i = 0; i < batch->count; i++) {
		struct process *process = processes_find(processes, batch->at[i].id);

		if (!process || process->ended_ns)
			continue;
		if (i < done && batch->at[i].text)
			process_set_cmdline(process, mem_strdup(batch->at[i].text));
		else if (i >= done)
			process->title_due_ns = i == done ? UINT64_MAX : 0;
	}
	title_batch_free(batch);
	processes->titles = NULL;
}

void titles_follow(struct processes *processes)
{
	if (processes->titles) {
		jobs_check();
		if (job_is_busy(&processes->titles->job) &&
		    !job_is_stalled(&processes->titles->job))
			return;
		finish_titles(processes);
	}
	start_titles(processes, TITLES_PER_POLL);
}

void titles_read_first(struct processes *processes)
{
	start_titles(processes, SIZE_MAX);
	if (!processes->titles)
		return;
	job_wait(&processes->titles->job, UINT64_MAX);
	finish_titles(processes);
}

void titles_close(struct processes *processes)
{
	title_batch_free(processes->titles);
}
