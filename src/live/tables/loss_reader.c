#include "live/tables/loss_reader.h"

#include "util/mem.h"

static const enum loss losses[KW_LOSSES] = {
	[KW_LOSS_SWITCH] = LOSS_SWITCH,
	[KW_LOSS_UNPAIRED] = LOSS_UNPAIRED,
	[KW_LOSS_NEGATIVE] = LOSS_NEGATIVE,
	[KW_LOSS_EARLY_WORK] = LOSS_EARLY_WORK,
	[KW_LOSS_TASK_TABLE] = LOSS_TASK_TABLE,
	[KW_LOSS_TASK_HIST] = LOSS_TASK_HIST,
	[KW_LOSS_WORK_TABLE] = LOSS_WORK_TABLE,
	[KW_LOSS_QUEUE_TABLE] = LOSS_QUEUE_TABLE,
	[KW_LOSS_UNSPLIT] = LOSS_UNSPLIT,
	[KW_LOSS_CROWDED] = LOSS_CROWDED,
	[KW_LOSS_COSTLY] = LOSS_COSTLY,
	[KW_LOSS_QUEUER] = LOSS_QUEUERS,
	[KW_LOSS_SELF_INDUCED] = LOSS_SELF_INDUCED,
	[KW_LOSS_CGROUP_TABLE] = LOSS_CGROUP_TABLE,
	[KW_LOSS_PROCESSES] = LOSS_PROCESSES,
	[KW_LOSS_WAKEUP] = LOSS_WAKEUPS,
	[KW_LOSS_RETURN] = LOSS_UNREAD_STACKS,
};

void loss_reader_emit(struct loss_reader *reader, const struct probes *probes,
		      struct snapshot *window)
{
	struct loss_reader now = { .counts = { [LOSS_RECURSION] = hooks_misses(probes->skel),
					       [LOSS_HOTPLUG] = probes_cpu_changes(probes) } };

	array_for_each(cpu, probes->cpus, probes->config.cpus) {
		for (enum kw_loss loss = 0; loss < KW_LOSSES; loss++) {
			now.counts[losses[loss]] += kw_once(cpu->ledger.lost[loss]);
			now.ns[losses[loss]] += kw_once(cpu->lost_ns[loss]);
		}
	}
	/* If the ledger only gives samples their context, a lost switch misplaces no time. */
	if (!window->measured.runtime && !window->measured.latency)
		now.counts[LOSS_SWITCH] = now.ns[LOSS_SWITCH] = 0;
	if (!probes->config.sleeps.has_causes)
		now.counts[LOSS_WAKEUPS] = 0;
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		window->lost[loss] += now.counts[loss] - reader->counts[loss];
		window->lost_ns[loss] += now.ns[loss] - reader->ns[loss];
	}
	*reader = now;
}
