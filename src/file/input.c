#include "file/input.h"

#include "file/recording.h"
#include "perfdata/perfdata.h"

#include <string.h>
#include <sys/stat.h>

static bool is_perf_data(struct lines *lines, struct bytes start)
{
	struct stat info;

	if (!fstat(lines->fd, &info) && S_ISDIR(info.st_mode))
		return true;
	return !lines->gzip && start.left >= strlen(PERFDATA_MAGIC) &&
	       memcmp(start.at, PERFDATA_MAGIC, strlen(PERFDATA_MAGIC)) == 0;
}

/* A pipe cannot be read twice, so every file is first opened as a recording to see its magic. */
void input_open(struct input *input, const char *path, const struct file_settings *settings,
		const struct query *query, struct progress *progress)
{
	struct recording *recording = recording_open(path, progress);
	const char *start;
	size_t length;

	*input = (struct input){ .name = strcmp(path, "-") == 0 ? "standard input" : path,
				 .file = &recording->file };
	if (input->file->problem)
		return;
	start = lines_peek(&recording->lines, &length);
	if (is_perf_data(&recording->lines, bytes_of(start, length))) {
		input->file = perfdata_open(path, recording->lines.fd, bytes_of(start, length),
					    settings, progress);
		recording->lines.fd = -1;
		recording->file.source.close(&recording->file.source);
		return;
	}
	recording->given_span = settings->span;
	/* The span of several files is anchored at the earliest, which one file cannot know. */
	recording->may_seek = !settings->paths[1];
	recording->may_use_rollups = !query->events && !query->interval_ns && !query->each_window;
	recording_begin(recording, (query->sections & ~SECTION(EVENTS)) |
					   (query->events ? SECTION(EVENTS) : 0));
}

void input_start(struct input *input, const struct query *query, const struct span *anchored)
{
	input->file->query = query;
	input->file->span = *anchored;
	input->failed =
		input->file->source.start && input->file->source.start(&input->file->source);
	if (!input->failed)
		input_advance(input);
}

void input_advance(struct input *input)
{
	const struct events *events = input->batch ? input->batch->events : NULL;
	struct snapshot *next;
	enum source_status status;

	if (events && ++input->event < events->at + events->count)
		return;
	snapshot_free(input->window);
	snapshot_free(input->batch);
	status = input->file->source.next(&input->file->source, &next);
	input->failed = status == SOURCE_FAILED;
	input->window = status == SOURCE_WINDOW ? next : NULL;
	input->batch = status == SOURCE_BATCH ? next : NULL;
	input->event = input->batch ? input->batch->events->at : NULL;
	if (input->window)
		clock_steps_enter(&input->steps, input->window);
}

void input_close(struct input *input)
{
	snapshot_free(input->window);
	snapshot_free(input->batch);
	clock_steps_release(&input->steps);
	input->file->source.close(&input->file->source);
}
