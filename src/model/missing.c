#include "model/missing.h"

#include <stddef.h>

const char *const missing_input_keys[] = { "switches", "wakeups",  "irqs",	  "softirqs",
					   "vectors",  "queueing", "other_tasks", "other_cpus",
					   "chains",   "times",	   "build_ids",	  "cgroup_v2",
					   "calls",    "callers",  NULL };
