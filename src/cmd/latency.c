/* kwork latency: how long softirqs, work items and tasks wait to run. */
#include "cmd/totals.h"

const struct command command_latency = {
	.name = "latency",
	.summary = "How long does each softirq, work item and task wait?",
	.doc = "Show how long softirqs wait from their first raise, work items from being queued and, "
	       "with -k sched, tasks from being woken or preempted.\v"
	       "Examples:\n"
	       "  kwork latency -T 5                        softirqs and work items\n"
	       "  kwork latency -T 5 -k sched -s max        the tasks with the worst waits\n"
	       "  kwork latency -T 5 -p 1 --hist            the threads of one process\n"
	       "  kwork latency -I 1 --by container --json  each container, every second",
	.groups = TOTALS_GROUPS({ 0 }),
	.defaults.view.report = REPORT_LATENCY,
	.run = totals_run,
};
