#include "model/loss.h"

static const struct loss_kind kinds[LOSSES] = {
	[LOSS_TASK_TABLE] = { "task_table", "task event",
			      "found the task table full. The time is under [overflow]; waits and "
			      "work items of those tasks are missing. Raise --max-tasks.",
			      AFFECTS_ALL },
	[LOSS_TASK_HIST] = { "task_histograms", "wait",
			     "found no free histogram, so some rows have no percentiles. Raise "
			     "--max-tasks.",
			     AFFECTS_TIMES },
	[LOSS_TASK_IDS] = { "task_ids", "task id",
			    "gave way to bound memory: the smallest tasks are summed by name. "
			    "Raise --max-tasks, or use -I.",
			    AFFECTS_TIMES },
	[LOSS_FOLDED_ROWS] = { "folded_rows", "small row",
			       "went under [overflow], or had the queuer dropped, to bound memory. Totals stay "
			       "whole. Raise --max-memory and --max-tasks, or use a shorter -I.",
			       AFFECTS_TIMES | AFFECTS_BLAME | AFFECTS_QUEUERS },
	[LOSS_FOLDED_SAMPLES] = { "folded_samples", "sample",
				  "of the smallest stacks got [overflow] for callers, or at worst for "
				  "every frame, to bound memory. Raise --max-memory and any limit of "
				  "kwork's cgroup, or use a shorter -I.",
				  AFFECTS_PROFILE },
	[LOSS_WORK_TABLE] = { "work_table", "run",
			      "found the work table full, and went under [overflow]. Raise "
			      "--max-work.",
			      AFFECTS_ALL },
	[LOSS_QUEUE_TABLE] = { "queue_table", "work item",
			       "may lack a latency, queue and queuer: too many were pending. Raise "
			       "--max-queued.",
			       AFFECTS_TIMES },
	[LOSS_CGROUP_TABLE] = { "cgroup_table", "cgroup",
				"found no room. Tasks there have an [unknown] cgroup, or --cgroup misses them. Raise --max-tasks, or give --cgroup a path.",
				AFFECTS_ALL },
	[LOSS_EARLY_WORK] = { "early_work", "work item",
			      "began before measuring did, and counted as the kworker's own time.",
			      AFFECTS_ALL },
	[LOSS_SWITCH] = { "switch_events", "switch event",
			  "never came from the kernel. The time around each went to the next task "
			  "seen.",
			  AFFECTS_TIMES },
	[LOSS_UNPAIRED] = { "unpaired", "entry or exit event",
			    "had no partner. Those runs went to what they interrupted.",
			    AFFECTS_ALL },
	[LOSS_RECURSION] = { "recursion", "event",
			     "came while the same hook was running, and the kernel dropped them.",
			     AFFECTS_ALL },
	[LOSS_NEGATIVE] = { "negative_time", "duration",
			    "came out below zero, and counted as zero. The clock may be unstable.",
			    AFFECTS_ALL },
	[LOSS_HOTPLUG] = { "cpu_changes", "change",
			   "took a CPU offline or online. Its time offline counts as idle, and any "
			   "sampling pauses for up to 0.1 s.",
			   AFFECTS_ALL },
	[LOSS_STACK_TABLE] = { "stack_table", "sample",
			       "found the table of stacks full, and went under [overflow]. Raise "
			       "--max-stacks.",
			       AFFECTS_PROFILE },
	[LOSS_MISSED_SAMPLES] = { "missed_samples", "sample",
				  "fell due while interrupts were off, the hypervisor had the CPU or "
				  "another BPF program ran. A lower rate misses fewer.",
				  AFFECTS_PROFILE },
	[LOSS_THROTTLED] = { "throttled", "pause",
			     "in sampling came from the kernel's limit on samples between two ticks, "
			     "which an idle CPU reaches too. Counts are low. Lower -F, or raise -c.",
			     AFFECTS_PROFILE },
	[LOSS_MULTIPLEXED] = { "multiplexed_ms", "millisecond",
			       "of counting had no free hardware counter, so the counts are low. "
			       "Sample fewer events at once.",
			       AFFECTS_PROFILE },
	[LOSS_MAPPINGS] = { "mappings", "record",
			    "of mappings and forks came too fast to keep. Frames of short processes "
			    "may be [unknown].",
			    AFFECTS_PROFILE | AFFECTS_EVENTS },
	[LOSS_DENIED] = { "denied_mappings", "stack",
			  "came from processes whose mappings could not be read, so user frames are [unknown]. Run as root, or add CAP_SYS_PTRACE.",
			  AFFECTS_PROFILE | AFFECTS_EVENTS },
	[LOSS_FILES] = { "files", "file",
			 "had gone, changed or could not be read, or not in the time after a signal. "
			 "Frames there show offsets, not names.",
			 AFFECTS_PROFILE | AFFECTS_EVENTS },
	[LOSS_UNWIND_ROOM] = { "unwind_tables", "request",
			       "for an unwind table found no room, so stacks end in [no-unwind-table]. "
			       "Raise --max-unwind.",
			       AFFECTS_PROFILE | AFFECTS_EVENTS },
	[LOSS_PAIR_TABLE] = { "pair_table", "wait",
			      "may have found the table of victims and culprits full. That time is "
			      "under [overflow]. Raise --max-pairs.",
			      AFFECTS_BLAME },
	[LOSS_UNSPLIT] = { "unsplit_waits", "wait",
			   "spanned too many slices or moves to split in full, or a move that a file "
			   "does not show. The rest is under [unknown].",
			   AFFECTS_BLAME | AFFECTS_EVENTS },
	[LOSS_CROWDED] = { "crowded_waits", "wait",
			   "had over 32 culprits. The small ones are summed by name, with no id. "
			   "--by comm and --by cgroup lose nothing by that.",
			   AFFECTS_BLAME | AFFECTS_EVENTS },
	[LOSS_COSTLY] = { "costly_waits", "wait",
			  "went under [unknown], since splitting them all would slow the machine. "
			  "Choose fewer victims, or raise --min.",
			  AFFECTS_BLAME | AFFECTS_EVENTS },
	[LOSS_QUEUERS] = { "queuers", "work item",
			   "found the work table too full to keep the queuer, which is [unknown]. Raise --max-work.",
			   AFFECTS_QUEUERS },
	[LOSS_EVENTS] = { "events", "event",
			  "came faster than they could be written. Raise --min or --max-events.",
			  AFFECTS_EVENTS },
	[LOSS_LATE] = { "late_events", "event",
			"came too late for the reorder buffer, and stand after later ones.",
			AFFECTS_EVENTS },
	[LOSS_SELF_INDUCED] = { "own_events", "event",
				"came of printing these lines, and would have fed a storm. With -o FILE none is left out.",
				AFFECTS_EVENTS },
	[LOSS_RECORDS] = { "records", "record",
			   "found perf's buffer full. Counts are low, and runs and waits that span "
			   "such a gap are left out. Record with a larger -m.",
			   AFFECTS_ALL },
	[LOSS_BAD_RECORDS] = { "bad_records", "record",
			       "of the perf.data made no sense, and so did not count.",
			       AFFECTS_ALL },
	[LOSS_UNSEEN] = { "unseen_ms", "millisecond",
			  "of CPU time had no record of that CPU: the file is cut or overwritten there, or the CPU "
			  "had no event. They count as idle, and waits may be missing.",
			  AFFECTS_TIMES | AFFECTS_BLAME | AFFECTS_EVENTS },
	[LOSS_KERNEL_SYMBOLS] = { "kernel_symbols", "kernel location",
				  "had no name in the symbols of the recorded kernel, or those are not "
				  "here. Give them with --kallsyms or --vmlinux.",
				  AFFECTS_ALL },
	[LOSS_STACK_DUMPS] = { "stack_dumps", "sample",
			       "came with a DWARF stack dump, which is not unwound. User callers are "
			       "left out; `perf record -g' has them.",
			       AFFECTS_PROFILE },
	[LOSS_BRANCHES] = { "branch_stacks", "sample",
			    "came with a branch stack, which is left out. The rest of each counts.",
			    AFFECTS_PROFILE },
	[LOSS_HARDWARE_TRACE] = { "hardware_trace", "byte",
				  "of hardware trace stayed undecoded. `perf inject --itrace' makes "
				  "samples of it.",
				  AFFECTS_PROFILE },
	[LOSS_MORE_EVENTS] = { "more_events", "sample",
			       "belonged to events after the 16th, which are left out.",
			       AFFECTS_PROFILE },
	[LOSS_OFF_CPU] = { "off_cpu", "sample",
			   "belonged to offcpu-time, which is left out. `perf report' shows that event.",
			   AFFECTS_PROFILE },
	[LOSS_UNWRITTEN] = { "unwritten_ms", "millisecond",
			     "of the recording could not be written, since the disk was full. That "
			     "time is not part of the window.",
			     AFFECTS_ALL },
	[LOSS_UNWRITTEN_EVENTS] = { "unwritten_events", "event",
				    "could not be written, since the disk was full.",
				    AFFECTS_EVENTS },
	[LOSS_CUT_ROWS] = { "cut_rows", "row", "did not go into the file, which was saved with -E.",
			    AFFECTS_ALL },
	[LOSS_CUT_FILES] = { "cut_files", "file",
			     "ended early, cut off or still being written. What is complete counts.",
			     AFFECTS_ALL },
	[LOSS_UNEVEN] = { "uneven_windows", "window",
			  "lacked some or all of what is shown, so the rates of those rows may be low.",
			  AFFECTS_ALL },
	[LOSS_OVERLAP] = { "overlapping_windows", "window",
			   "overlapped another of the same host, and that time counts twice.",
			   AFFECTS_ALL },
	[LOSS_OTHER] = { "other", "item",
			 "went missing for a cause that only a later kwork can name. See `lost' in the file.",
			 AFFECTS_ALL },
};

const struct loss_kind *loss_kind(enum loss loss)
{
	return &kinds[loss];
}
