#include "file/advice.h"

#include "model/missing.h"

static const char *const texts[MISSING_DATA_KINDS] = {
	[NO_TOTALS] = "totals, only trace events; `kwork timehist' shows those",
	[NO_BLAME] = "blame; make some with `kwork record --blame'",
	[NO_BLAME_AT_MIN] =
		"blame for that --min alone; omit --min, or use `kwork timehist -k sched'",
	[NO_PROFILE] = "profile; make one with `kwork record --profile'",
	[NO_SOURCE_LINES] = "source lines; give `-s srcline' to the `kwork profile' that makes it",
	[NO_SAMPLE_KEY] =
		"such key for its samples; `kwork record --profile' keeps thread, cpu, cgroup and context",
	[NO_EVENTS] = "trace events of the chosen classes; `kwork record' keeps them",
	[NO_RUNTIMES] = "runtimes of the chosen classes; `kwork record' keeps them",
	[NO_LATENCIES] = "latencies of the chosen classes; `kwork record' keeps them",
	[NO_CGROUPS] = "cgroups; `kwork record' keeps them",
	[NO_SUCH_GROUPING] = "rows by that key, since it was saved with another --by",
	[NO_SUCH_CPU] = "such CPU; `kwork top -i' lists those that it has",
	[NO_QUEUERS] = "queuers; `kwork record' keeps them",
	[NO_CPU_FOR_TASKS] =
		"CPU for each task's time; give -C or --by cpu to the command that makes it",
};

const char *advice_for_missing(unsigned int missing)
{
	return texts[__builtin_ctz(missing)];
}
