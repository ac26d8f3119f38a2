#include "cmd/options/options.h"

#include "util/log.h"
#include "util/mem.h"

#include <stdlib.h>

static void be_verbose(const char *unused, struct options *options)
{
	log_set_verbose(true);
}

const struct option_spec common_options[] = {
	{ "verbose", 'v', NULL, "Show libbpf's log", OPT_CALL(be_verbose) },
	{ "force", 'f', NULL, "Overwrite an existing recording or perf.data",
	  OPT_TRUE(recorder.force) },
	{ "use-bpf", 'b', NULL, "Ignored, for compatibility with perf; BPF is always used",
	  OPT_IGNORE },
	{ "stdio", 0, NULL, "Print plain text, even on a terminal", OPT_TRUE(plain) },
	{ 0 },
};

bool options_pick_tasks(const struct options *options)
{
	return filter_picks_tasks(&options->filter) || options->cgroup;
}

void options_check_tasks(const struct options *options)
{
	if (options_pick_tasks(options) && !(options->filter.classes & CLASS_BIT(CLASS_TASK)))
		log_usage_error(
			"-p, -t, -u, --cgroup and the like pick tasks, but none are measured; add -k sched");
}

void options_release(struct options *options)
{
	filter_release(&options->filter);
	view_release(&options->view);
	free(options->files.paths);
	array_for_each(condition, options->triggers.conditions, options->triggers.nr_conditions)
		free(condition->name);
	free(options->triggers.conditions);
}
