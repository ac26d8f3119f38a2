/* The ways in which a result can fall short of exact. src/view/text/loss_text.c explains each. */
#pragma once

#include <stdint.h>

/* X(NAME, key in JSON). OTHER must be the last. */
#define LOSS_LIST(X)                                                                               \
	X(TASK_TABLE, "task_table")                                                                \
	X(TASK_HIST, "task_histograms")                                                            \
	X(TASK_IDS, "task_ids")                                                                    \
	X(FOLDED_ROWS, "folded_rows")                                                              \
	X(FOLDED_SAMPLES, "folded_samples")                                                        \
	X(WORK_TABLE, "work_table")                                                                \
	X(QUEUE_TABLE, "queue_table")                                                              \
	X(PROCESSES, "processes")                                                                  \
	X(ANCESTORS, "ancestors")                                                                  \
	X(CGROUP_TABLE, "cgroup_table")                                                            \
	X(EARLY_WORK, "early_work")                                                                \
	X(SWITCH, "switch_events")                                                                 \
	X(UNPAIRED, "unpaired")                                                                    \
	X(RECURSION, "recursion")                                                                  \
	X(NEGATIVE, "negative_time")                                                               \
	X(HOTPLUG, "cpu_changes")                                                                  \
	X(STACK_TABLE, "stack_table")                                                              \
	X(MISSED_SAMPLES, "missed_samples")                                                        \
	X(THROTTLED, "throttled")                                                                  \
	X(MULTIPLEXED, "multiplexed_ms")                                                           \
	X(MAPPINGS, "mappings")                                                                    \
	X(DENIED, "denied_mappings")                                                               \
	X(FILES, "files")                                                                          \
	X(UNWIND_ROOM, "unwind_tables")                                                            \
	X(RUNTIME_NAMES, "runtime_names")                                                          \
	X(PAIR_TABLE, "pair_table")                                                                \
	X(UNSPLIT, "unsplit_waits")                                                                \
	X(CROWDED, "crowded_waits")                                                                \
	X(COSTLY, "costly_waits")                                                                  \
	X(SLEEP_TABLE, "sleep_table")                                                              \
	X(WAKEUPS, "wakeups")                                                                      \
	X(UNREAD_STACKS, "unread_stacks")                                                          \
	X(QUEUERS, "queuers")                                                                      \
	X(EVENTS, "events")                                                                        \
	X(LATE, "late_events")                                                                     \
	X(SELF_INDUCED, "own_events")                                                              \
	X(RECORDS, "records")                                                                      \
	X(BAD_RECORDS, "bad_records")                                                              \
	X(UNSEEN, "unseen_ms")                                                                     \
	X(KERNEL_SYMBOLS, "kernel_symbols")                                                        \
	X(STACK_DUMPS, "stack_dumps")                                                              \
	X(BRANCHES, "branch_stacks")                                                               \
	X(HARDWARE_TRACE, "hardware_trace")                                                        \
	X(MORE_EVENTS, "more_events")                                                              \
	X(OFF_CPU, "off_cpu")                                                                      \
	X(UNWRITTEN, "unwritten_ms")                                                               \
	X(UNWRITTEN_EVENTS, "unwritten_events")                                                    \
	X(THINNED_EVENTS, "thinned_events")                                                        \
	X(CUT_ROWS, "cut_rows")                                                                    \
	X(CUT_FILES, "cut_files")                                                                  \
	X(UNEVEN, "uneven_windows")                                                                \
	X(OVERLAP, "overlapping_windows")                                                          \
	X(OTHER, "other")

enum loss {
#define X(NAME, key) LOSS_##NAME,
	LOSS_LIST(X)
#undef X
	LOSSES,
};

_Static_assert(LOSSES <= 64, "a set of losses is a 64-bit mask");

#define LOSS_BIT(loss) (1ULL << (loss))
#define LOSS(NAME) LOSS_BIT(LOSS_##NAME)

/* The losses that affect every section. Each section lists its others. */
#define COMMON_LOSSES                                                                              \
	(LOSS(TASK_TABLE) | LOSS(WORK_TABLE) | LOSS(CGROUP_TABLE) | LOSS(EARLY_WORK) |             \
	 LOSS(UNPAIRED) | LOSS(RECURSION) | LOSS(NEGATIVE) | LOSS(HOTPLUG) | LOSS(RECORDS) |       \
	 LOSS(BAD_RECORDS) | LOSS(KERNEL_SYMBOLS) | LOSS(UNWRITTEN) | LOSS(CUT_ROWS) |             \
	 LOSS(PROCESSES) | LOSS(ANCESTORS) | LOSS(CUT_FILES) | LOSS(UNEVEN) | LOSS(OVERLAP) |      \
	 LOSS(OTHER))

const char *loss_key(enum loss loss);
