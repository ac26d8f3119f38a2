#include "model/missing.h"

#include "model/snapshot.h"

#define TASKS CLASS_BIT(CLASS_TASK)
#define WORK_ITEMS CLASS_BIT(CLASS_WORKQUEUE)

const char *const missing_input_keys[] = { "switches", "wakeups",  "irqs",	  "softirqs",
					   "vectors",  "queueing", "other_tasks", "other_cpus",
					   "chains",   "times",	   "build_ids",	  "cgroup_v2",
					   NULL };

static const struct {
	const char *text;
	unsigned int runtime; /* the classes on which it bears */
	unsigned int latency;
	bool blame;
	bool profile;
} kinds[MISSING_INPUTS] = {
	[MISSING_SWITCHES] = { "The file has no sched events, so task time, idle time and the self time of "
			       "work items are not known. `perf kwork -k irq,softirq,workqueue,sched "
			       "record' has them.",
			       .runtime = WORK_ITEMS | TASKS },
	[MISSING_WAKEUPS] = { "The file has no wakeups, so only the waits of preempted tasks count. "
			      "`perf sched record' has all waits.",
			      .latency = TASKS },
	[MISSING_IRQS] = { "The file has no IRQ events, so IRQs count as what they interrupted.",
			   .runtime = CLASSES_ALL, .blame = true },
	[MISSING_SOFTIRQS] = { "The file has no softirq events, so softirqs count as what they "
			       "interrupted.",
			       .runtime = WORK_ITEMS | TASKS, .blame = true },
	[MISSING_VECTORS] = { "The file has no irq_vectors events, so the timer and IPIs count as what "
			      "they interrupted.",
			      .runtime = CLASSES_ALL, .blame = true },
	[MISSING_QUEUEING] = { "Work latency starts at activation, which leaves out any wait for "
			       "max_active, and queues have no names: the file has no "
			       "workqueue_queue_work events.",
			       .latency = WORK_ITEMS },
	[MISSING_OTHER_TASKS] = { "The file was recorded without -a, so it has only what ran in or "
				  "interrupted the chosen tasks.",
				  .runtime = CLASSES_ALL, .latency = CLASSES_ALL },
	[MISSING_OTHER_CPUS] = { "The file has some CPUs only, so a wait that began or ended on another "
				 "is missing or too long.",
				 .latency = WORK_ITEMS | TASKS },
	[MISSING_CHAINS] = { "The file has no call chains; `perf record -g' has them.",
			     .profile = true },
	[MISSING_TIMES] = { "The samples have no times, so their window is not known; `perf record -T' "
			    "has them.",
			    .profile = true },
	[MISSING_BUILD_IDS] = { "The file has no build id for some of the code, so its symbols could not "
				"be checked in full. `perf record --buildid-mmap' keeps every id.",
				.runtime = WORK_ITEMS, .latency = WORK_ITEMS, .profile = true },
	[MISSING_CGROUP_V2] = { "The machine has only cgroup v1, which kwork does not read, so every task is in /. Boot it with systemd.unified_cgroup_hierarchy=1.",
				.runtime = TASKS, .latency = TASKS, .profile = true },
};

const char *missing_input_text(const struct snapshot *snapshot, enum missing_input input)
{
	const struct measured *measured = &snapshot->measured;
	bool bears = (measured->runtime & kinds[input].runtime) ||
		     (measured->latency & kinds[input].latency) ||
		     (snapshot->blame && kinds[input].blame) ||
		     (snapshot->profile && kinds[input].profile);

	return bears && measured_is_missing(measured, input) ? kinds[input].text : NULL;
}
