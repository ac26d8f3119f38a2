/* kwork top: each CPU's time, and the tasks and work that took it. */
#include "cmd/totals.h"

const struct command command_top = {
	.name = "top",
	.summary = "Where is each CPU's time going?",
	.doc = "Split each CPU's time into task, softirq, hard IRQ and idle, and list the tasks and "
	       "the kernel work that took it. On a terminal this is a full screen, unless there is --stdio, --format, -o, -T or a command.\v"
	       "Examples:\n"
	       "  kwork top                       the full screen; ? shows its keys\n"
	       "  kwork top -T 3                  the next three seconds\n"
	       "  kwork top -I 1 -E 10 --stdio    the top ten, every second\n"
	       "  kwork top -C 1 --by container   which containers use that CPU\n"
	       "  kwork top --by comm -- make     a build, program by program",
	.groups = TOTALS_GROUPS({ unwind_options, "The profiles of the full screen:" },
				{ runtime_options, NULL }),
	.defaults.view.report = REPORT_TOP,
	.run = totals_run,
};
