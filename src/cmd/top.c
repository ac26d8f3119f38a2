/* kwork top: each CPU's time, and the tasks and work that took it. */
#include "cmd/command.h"
#include "cmd/totals.h"

static const struct totals_command top = {
	.report = REPORT_TOP,
	.default_classes = CLASSES_ALL,
	.doc = "Split each CPU's time into task, softirq, hard IRQ and idle, and list the tasks and "
	       "the kernel work that took it. On a terminal this is a full screen, unless there is --stdio, --format, -o, -T or a command.\v"
	       "Examples:\n"
	       "  kwork top                       the full screen; ? shows its keys\n"
	       "  kwork top -T 3                  the next three seconds\n"
	       "  kwork top -I 1 -E 10 --stdio    the top ten, every second\n"
	       "  kwork top -C 0-1 --by cgroup    which containers use two CPUs\n"
	       "  kwork top --by comm -- make     a build, program by program",
};

static int run_top(int argc, char **argv)
{
	return totals_run(&top, argc, argv);
}

const struct command command_top = { "top", "Where is each CPU's time going?", run_top };
