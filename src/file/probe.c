#include "file/probe.h"

#include "file/input.h"
#include "util/log.h"
#include "util/mem.h"

#include <sys/stat.h>

bool probe_is_stream(const char *path)
{
	struct stat info;

	return strcmp(path, "-") == 0 ||
	       (!stat(path, &info) && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode));
}

struct contents probe_contents(const char *path)
{
	const struct file_settings settings = { .paths = (const char *[]){ path, NULL } };
	const struct query query = { .sections = ALL_SECTIONS, .each_window = true };
	struct progress progress = { .hidden = true };
	struct contents contents = { 0 };
	struct input input;

	if (probe_is_stream(path))
		return contents;
	input_open(&input, path, &settings, &query, &progress);
	if (!input.file->problem) {
		contents.measured = input.file->source.origin.measured;
		contents.from_perf = input.file->source.origin.from_perf;
		if (!contents.from_perf)
			input_start(&input, &query, &settings.span);
		contents.sections = input.window ? snapshot_sections(input.window) : 0;
		contents.only_events = input.window && input.window->is_summary;
		contents.sections |= input.file->has_stacks ? SECTION(PROFILE) : 0;
	}
	input_close(&input);
	return contents;
}

void probe_mention_stacks(const char *path, const struct contents *contents)
{
	if (contents->sections & SECTION(PROFILE))
		log_note("%s has stacks, which `kwork profile -i %s' shows.", path, path);
}

/* The end of the cursor's window or event on the wall clock, with the clock steps undone. */
static uint64_t elapsed_end(const struct input *input)
{
	const struct snapshot *window = input->window;
	const struct trace_event *event = input->event;
	struct instant end;

	if (window)
		return window->wall_ns - input->steps.total_ns + window->end_ns - window->start_ns;
	end = (struct instant){ event->end_ns, event_end_wall_ns(event) };
	/* A span excludes its stop, and this one must include the event. */
	return end.wall_ns - clock_steps_at(&input->steps, event->row.host, end) + 1;
}

uint64_t probe_length(const struct file_settings *settings, unsigned int events)
{
	const struct query query = { .events = events, .optional = true };
	uint64_t start_ns = UINT64_MAX, end_ns = 0;
	struct progress progress = { 0 };

	progress_begin(&progress, "Finding the end", 0);
	for (const char **path = settings->paths; *path; path++) {
		/* The span never begins, so each reader skips all that it can. */
		const struct file_settings one = { .paths = (const char *[]){ *path, NULL },
						   .span.start = { MOMENT_MONOTONIC, UINT64_MAX },
						   .symbols = settings->symbols };
		struct input input;

		input_open(&input, *path, &one, &query, &progress);
		if (!input.file->problem) {
			start_ns = MIN(start_ns, input.file->source.origin.wall_ns ?: UINT64_MAX);
			input_start(&input, &query, &one.span);
		}
		for (; input.window || input.event; input_advance(&input))
			end_ns = MAX(end_ns, elapsed_end(&input));
		input_close(&input);
	}
	progress_end(&progress);
	return end_ns - MIN(start_ns, end_ns);
}
