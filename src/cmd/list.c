#include "cmd/list.h"

#include "file/probe.h"
#include "util/log.h"
#include "util/text.h"

#include <string.h>

#define MIN_PREFIX 3

const struct command *const commands[] = {
	&command_why,
	&command_top,
	&command_report,
	&command_latency,
	&command_timehist,
	&command_profile,
	&command_blame,
	&command_offcpu,
	&command_record,
	&command_diff,
	&command_serve,
	&command_check,
	NULL,
};

const struct command *command_find(const char *word)
{
	const struct command *found = NULL;

	for (const struct command *const *at = commands; *at; at++) {
		if (strlen(word) < MIN_PREFIX || !text_starts_with((*at)->name, word))
			continue;
		if (found)
			log_usage_error("'%s' could be %s or %s", word, found->name, (*at)->name);
		found = *at;
	}
	return found;
}

const struct command *command_nearest(const char *word)
{
	const struct command *nearest = commands[0];

	for (const struct command *const *at = commands; *at; at++) {
		if (text_distance(word, (*at)->name) < text_distance(word, nearest->name))
			nearest = *at;
	}
	return nearest;
}

static const struct command *command_for_trace(const struct measured *measured)
{
	if (measured->runtime & CLASSES_WORK)
		return &command_report;
	return measured->runtime | measured->latency ? &command_latency : &command_profile;
}

/* A file of `kwork record` has more than any one report needs. Another gets its own command. */
static const struct command *command_for_recording(const struct contents *contents)
{
	const struct measured *measured = &contents->measured;
	bool has_tasks = measured->runtime & CLASS_BIT(CLASS_TASK);

	if (contents->only_events)
		return &command_timehist;
	if ((has_tasks && measured->latency) || (measured->events && measured->queuers))
		return &command_top;
	if (contents->sections & SECTION(PROFILE))
		return &command_profile;
	if (measured->events)
		return &command_timehist;
	if (contents->sections & SECTION(SLEEPS))
		return &command_offcpu;
	if (contents->sections & SECTION(BLAME))
		return &command_blame;
	if (!measured->runtime && measured->latency)
		return &command_latency;
	return measured->runtime && !has_tasks ? &command_report : &command_top;
}

const struct command *command_for_file(const char *path)
{
	struct contents contents = probe_contents(path);
	const struct command *command = contents.from_perf ? command_for_trace(&contents.measured)
							   : command_for_recording(&contents);

	/* report mentions them itself. */
	if (command != &command_profile && command != &command_report)
		probe_mention_stacks(path, &contents);
	return command;
}
