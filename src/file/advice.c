#include "file/advice.h"

#include "model/missing.h"

static const char *const texts[MISSING_DATA_KINDS] = {
	[NO_TOTALS] = "no totals, only trace events; `kwork timehist' shows those",
	[NO_BLAME] = "no blame; make some with `kwork record --blame'",
	[NO_BLAME_AT_MIN] =
		"no blame for that --min alone; omit --min, or use `kwork timehist -k sched'",
	[NO_PROFILE] = "no profile; make one with `kwork record --profile'",
	[NO_SLEEPS] = "no sleeps; `kwork record --off-cpu' and `perf sched record' keep them",
	[NO_OFF_CPU_STACKS] = "no off-CPU stacks; make some with `kwork record --off-cpu'",
	[NO_WALL_STACKS] =
		"no profile of wall time, which needs off-CPU stacks and samples of cpu-clock; make one with `kwork record --full'",
	[NO_EVENTS_IN_STATE] =
		"no trace events in the chosen states; `kwork record --off-cpu' keeps them",
	[NO_SOURCE_LINES] =
		"no source lines; give `-s srcline' to the `kwork profile' that makes it",
	[NO_SAMPLE_KEY] =
		"no such key for its samples; `kwork record --profile' keeps thread, cpu, user, cgroup and context",
	[NO_EVENTS] = "no trace events of the chosen classes; `kwork record' keeps them",
	[NO_RUNTIMES] = "no runtimes of the chosen classes; `kwork record' keeps them",
	[NO_LATENCIES] = "no latencies of the chosen classes; `kwork record' keeps them",
	[NO_CGROUPS] = "no cgroups; `kwork record' keeps them",
	[NO_USERS] = "no users; `kwork record' keeps them",
	[NO_ANCESTORS] = "no ancestors of its tasks, which --tree needs; `kwork record' keeps them",
	[NO_SUCH_GROUPING] = "no rows by that key, since it was saved with another --by",
	[NO_SUCH_CPU] = "no such CPU; `kwork top -i' lists those that it has",
	[NO_QUEUERS] = "no queuers; `kwork record' keeps them",
	[NO_CPU_FOR_TASKS] =
		"no CPU for each task's time; give -C or --by cpu to the command that makes it",
	[NO_TASKS_BY_CPU] = "each task's time on all CPUs together, so with -C tasks are one row",
};

const char *advice_for_missing(unsigned int missing)
{
	return texts[__builtin_ctz(missing)];
}
