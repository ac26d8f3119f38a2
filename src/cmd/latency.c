/* kwork latency: how long softirqs, work items and tasks wait to run. */
#include "cmd/command.h"
#include "cmd/totals.h"

static const struct totals_command latency = {
	.report = REPORT_LATENCY,
	.default_classes = CLASS_BIT(CLASS_SOFTIRQ) | CLASS_BIT(CLASS_WORKQUEUE),
	.doc = "Show how long softirqs wait from their first raise, work items from being queued and, "
	       "with -k sched, tasks from being woken or preempted.\v"
	       "Examples:\n"
	       "  kwork latency -T 5                        softirqs and work items\n"
	       "  kwork latency -T 5 -k sched -s max        the tasks with the worst waits\n"
	       "  kwork latency -T 5 -p 1 --hist            the threads of one process\n"
	       "  kwork latency -I 1 --by cgroup --json     each container, every second",
};

static int run_latency(int argc, char **argv)
{
	return totals_run(&latency, argc, argv);
}

const struct command command_latency = { "latency",
					 "How long does each softirq, work item and task wait?",
					 run_latency };
