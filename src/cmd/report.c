/* kwork report: how long interrupts, softirqs and work items run. */
#include "cmd/totals.h"

const struct command command_report = {
	.name = "report",
	.summary = "How long does each interrupt, softirq and work item run?",
	.doc = "Show how long each IRQ handler, softirq and work function runs. Self time leaves out "
	       "sleep and nested interrupts.\v"
	       "Examples:\n"
	       "  kwork report -T 5                      all kernel work for five seconds\n"
	       "  kwork report -T 5 --by name,cpu        a row for each CPU\n"
	       "  kwork report -T 5 -n NET_RX --hist     the distribution of one softirq\n"
	       "  kwork report -T 5 --by name,queuer     who queues each work function\n"
	       "  kwork report -T 5 --fields +total,max_at",
	.groups = TOTALS_GROUPS({ 0 }),
	.defaults.view.report = REPORT_RUNTIME,
	.run = totals_run,
};
