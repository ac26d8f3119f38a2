#include "live/plan.h"

#include "live/machine.h"
#include "util/mem.h"

#include <unistd.h>

/* Tasks that exit keep their slots until the next harvest, and more CPUs fork faster. */
#define LEAST_SLOTS 16384
#define SLOTS_PER_THREAD 3
#define SLOTS_PER_CPU 256
#define SLOTS_PER_HIST 4
#define MOST_HISTS 32768 /* a slot names its histogram in 16 bits */

#define LEAST_ROWS 768
#define ROWS_PER_CPU 48
#define QUEUER_ROW_FACTOR 4
#define INDEX_ENTRIES_PER_ROW 4

#define LEAST_STAMPS 16384
#define STAMPS_PER_CPU 256

static unsigned int power_of_two_from(unsigned int least)
{
	unsigned int size = 1;

	while (size < least)
		size *= 2;
	return size;
}

bool plan_has_tasks(const struct kw_config *config)
{
	return config->runtime || config->task_latency;
}

unsigned int plan_slots(const struct kw_config *config)
{
	return 2 * config->cpus + config->slot_mask + 1;
}

static void size_tables(struct kw_config *config, const struct limits *limits)
{
	unsigned int online = sysconf(_SC_NPROCESSORS_ONLN);
	unsigned int slots = MAX(SLOTS_PER_THREAD * machine_threads(), SLOTS_PER_CPU * online);
	unsigned int rows = LEAST_ROWS + ROWS_PER_CPU * online;
	unsigned int stamps = limits->queued ?: MAX(LEAST_STAMPS, STAMPS_PER_CPU * online);

	slots = power_of_two_from(limits->tasks ?: MAX(slots, LEAST_SLOTS));
	rows = limits->work ?: rows * (config->queuers ? QUEUER_ROW_FACTOR : 1);
	if (plan_has_tasks(config))
		config->slot_mask = slots - 1;
	if (config->task_latency && !config->waits_by_cpu)
		config->hist_mask = MIN(MAX(slots / SLOTS_PER_HIST, 1), MOST_HISTS) - 1;
	if (config->queues)
		config->stamp_mask = power_of_two_from(stamps / KW_STAMP_WAYS) - 1;
	config->rows = config->cpus * KW_FIXED_ROWS + rows;
	config->row_index_mask = power_of_two_from(rows * INDEX_ENTRIES_PER_ROW) - 1;
}

struct kw_config plan_config(const struct request *request, unsigned int cpus, bool softirqs_sleep)
{
	bool work = (request->runtime | request->latency) & CLASS_BIT(CLASS_WORKQUEUE);
	struct kw_config config = {
		.cpus = cpus,
		.pid_ns = machine_pid_ns(),
		.work_runtime = request->runtime & CLASS_BIT(CLASS_WORKQUEUE),
		.softirq_latency = request->latency & CLASS_BIT(CLASS_SOFTIRQ),
		.work_latency = request->latency & CLASS_BIT(CLASS_WORKQUEUE),
		.task_latency = request->latency & CLASS_BIT(CLASS_TASK),
		.waits_by_cpu = request->tasks_by_cpu,
		.queuers = work && request->queuers,
		.cgroups = request->cgroups,
		.cpu_filter = request->filter->cpus.count,
	};

	/* Only the ledger knows whether a softirq or an IRQ is the one that queues. */
	config.runtime = request->runtime || config.queuers;
	config.queues = config.work_latency || config.queuers || (work && request->queues);
	config.softirqs_sleep = config.runtime && softirqs_sleep;
	size_tables(&config, &request->limits);
	return config;
}
