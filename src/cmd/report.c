/* kwork report: how long interrupts, softirqs and work items run. */
#include "cmd/command.h"
#include "cmd/totals.h"

static const struct totals_command report = {
	.report = REPORT_RUNTIME,
	.default_classes = CLASSES_WORK,
	.doc = "Show how long each IRQ handler, softirq and work function runs. Self time leaves out "
	       "sleep and nested interrupts.\v"
	       "Examples:\n"
	       "  kwork report -T 5                      all kernel work for five seconds\n"
	       "  kwork report -T 5 --by name,cpu        a row for each CPU\n"
	       "  kwork report -T 5 -n NET_RX --hist     the distribution of one softirq\n"
	       "  kwork report -T 5 --by name,queuer     who queues each work function\n"
	       "  kwork report -T 5 --fields +total,max_at",
};

static int run_report(int argc, char **argv)
{
	return totals_run(&report, argc, argv);
}

const struct command command_report = { "report",
					"How long does each interrupt, softirq and work item run?",
					run_report };
