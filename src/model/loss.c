#include "model/loss.h"

static const struct loss_kind kinds[LOSSES] = {
	[LOSS_TASK_TABLE] = { "task_table", "task event",
			      "found the task table full. The time is under [overflow]; waits and "
			      "work items of those tasks are missing. Raise --max-tasks." },
	[LOSS_TASK_HIST] = { "task_histograms", "wait",
			     "found no free histogram, so some rows have no percentiles. Raise "
			     "--max-tasks." },
	[LOSS_TASK_IDS] = { "task_ids", "task id",
			    "gave way to bound memory: the smallest tasks are summed by name. "
			    "Raise --max-tasks, or use -I." },
	[LOSS_WORK_TABLE] = { "work_table", "run",
			      "found the work table full, and went under [overflow]. Raise "
			      "--max-work." },
	[LOSS_QUEUE_TABLE] = { "queue_table", "work item",
			       "may lack a latency, queue and queuer: too many were pending. Raise "
			       "--max-queued." },
	[LOSS_EARLY_WORK] = { "early_work", "work item",
			      "began before measuring did, and counted as the kworker's own time." },
	[LOSS_SWITCH] = { "switch_events", "switch event",
			  "never came from the kernel. The time around each went to the next task "
			  "seen." },
	[LOSS_UNPAIRED] = { "unpaired", "entry or exit event",
			    "had no partner. Those runs went to what they interrupted." },
	[LOSS_RECURSION] = { "recursion", "event",
			     "came while the same hook was running, and the kernel dropped them." },
	[LOSS_NEGATIVE] = { "negative_time", "duration",
			    "came out below zero, and counted as zero. The clock may be unstable." },
	[LOSS_STACK_TABLE] = { "stack_table", "sample",
			       "found the table of stacks full, and went under [overflow]. Raise "
			       "--max-stacks." },
	[LOSS_MISSED_SAMPLES] = { "missed_samples", "sample",
				  "fell due while interrupts were off, the hypervisor had the CPU or "
				  "another BPF program ran. A lower rate misses fewer." },
	[LOSS_THROTTLED] = { "throttled", "pause",
			     "in sampling came from the kernel's limit on samples between two ticks, "
			     "which an idle CPU reaches too. Counts are low. Lower -F, or raise -c." },
	[LOSS_MULTIPLEXED] = { "multiplexed_ms", "millisecond",
			       "of counting had no free hardware counter, so the counts are low. "
			       "Sample fewer events at once." },
	[LOSS_MAPPINGS] = { "mappings", "record",
			    "of mappings and forks came too fast to keep. Frames of short processes "
			    "may be [unknown]." },
	[LOSS_FILES] = { "files", "file",
			 "had gone, changed or could not be read. Frames there show offsets, not "
			 "names." },
	[LOSS_PAIR_TABLE] = { "pair_table", "wait",
			      "may have found the table of victims and culprits full. That time is "
			      "under [overflow]. Raise --max-pairs." },
	[LOSS_UNSPLIT] = { "unsplit_waits", "wait",
			   "spanned too many slices or moves to split in full. The rest is under "
			   "[unknown]." },
	[LOSS_CROWDED] = { "crowded_waits", "wait",
			   "had over 32 culprits. The small ones are summed by name, with no id. "
			   "--by comm and --by cgroup lose nothing by that." },
	[LOSS_COSTLY] = { "costly_waits", "wait",
			  "went under [unknown], since splitting them all would slow the machine. "
			  "Choose fewer victims, or raise --min." },
};

const struct loss_kind *loss_kind(enum loss loss)
{
	return &kinds[loss];
}
