/*
 * What each kind of data must implement. Generic code loops over these operations and names no
 * section. Each operation gets the whole snapshot, and works on its own member of it.
 */
#pragma once

#include "model/snapshot.h"

#include <stdio.h>

struct diff;
struct filter;
struct json_reader;
struct query;
struct word;

struct section_ops {
	/* These are called for every snapshot. */

	/* Whether the snapshot measured this kind of data, even if it found nothing. */
	bool (*is_measured)(const struct snapshot *snapshot);
	/* What a stored window lacks to answer the query, as a mask of enum missing_data. */
	unsigned int (*missing)(const struct snapshot *snapshot, const struct query *query);
	/* Adds the section's tables to a diff, if both sides measured it. */
	void (*diff)(struct diff *diff);
	/* Writes each member with a comma before it, and at most `max_rows` in each list. */
	void (*write_json)(FILE *out, const struct snapshot *snapshot, size_t max_rows);
	/* Reads or skips the value of one of `json_keys`. */
	void (*read_json)(struct json_reader *reader, const struct word *key);
	/* Runs when all of the window's members have been read. */
	void (*finish_json)(struct json_reader *reader);

	/* Adds a later window. It is called if either snapshot has the section. */
	void (*merge)(struct snapshot *into, const struct snapshot *from);

	/* These are called only if the snapshot's member is not NULL. */

	void (*release)(struct snapshot *snapshot);
	struct snapshot_size (*size)(const struct snapshot *snapshot);
	/* What its amounts count, as text to free. Windows that differ in this cannot be summed. */
	char *(*units)(const struct snapshot *snapshot);
	/* Sums the entries that have equal keys, and sorts them by key. */
	void (*coalesce)(struct snapshot *snapshot);
	/* See snapshot_compact(). It must be cheap while there are fewer than `max_rows`. */
	void (*compact)(struct snapshot *snapshot, size_t max_rows, const struct filter *filter);
	/* Gives up detail until it fits. Totals must stay exact, and the loss must be counted. */
	void (*evict)(struct snapshot *snapshot, size_t max_bytes);
	/* If `early`, more data may follow, and the filter will be applied again at the end. */
	void (*filter)(struct snapshot *snapshot, const struct filter *filter, bool early);
	/* Clears the keys that are not among the dimensions `by`. Coalescing follows. */
	void (*group)(struct snapshot *snapshot, unsigned int by);
	/* Drops what the query did not ask for. `measured` has been reduced to that already. */
	void (*project)(struct snapshot *snapshot, const struct query *query);
	/* Calls `update` for the task of each entry. */
	void (*update_tasks)(struct snapshot *snapshot, task_updater *update, void *context);
	/* Gives `host`, unless NULL, to each entry that has none, and moves each timestamp. */
	void (*rebase)(struct snapshot *snapshot, const char *host, uint64_t shift_ns);

	uint64_t losses; /* a mask of the losses that affect it, besides COMMON_LOSSES */

	/* Its members of a window's JSON; for a streamed section, its line types. Ends in NULL. */
	const char *const *json_keys;

	/* It travels in batches between the windows, and each entry is a JSON line of its own. */
	bool streamed;
};

/*
 * Builds a section's table from the static names in its section.c, and the functions of its json.c
 * and diff.c. A name that is missing is an error. A section that has nothing to do in an operation
 * says so with `#define section_OPERATION NULL', and gives the reason.
 */
#define DEFINE_SECTION(name, is_streamed)                                                          \
	const struct section_ops name##_section = {                                                \
		.is_measured = section_is_measured,                                                \
		.missing = section_missing,                                                        \
		.diff = name##_diff,                                                               \
		.write_json = name##_write_json,                                                   \
		.read_json = name##_read_json,                                                     \
		.finish_json = name##_finish_json,                                                 \
		.merge = section_merge,                                                            \
		.release = section_release,                                                        \
		.size = section_size,                                                              \
		.units = section_units,                                                            \
		.coalesce = section_coalesce,                                                      \
		.compact = section_compact,                                                        \
		.evict = section_evict,                                                            \
		.filter = section_filter,                                                          \
		.group = section_group,                                                            \
		.project = section_project,                                                        \
		.update_tasks = section_update_tasks,                                              \
		.rebase = section_rebase,                                                          \
		.losses = SECTION_LOSSES,                                                          \
		.json_keys = name##_json_keys,                                                     \
		.streamed = (is_streamed),                                                         \
	}

#define X(NAME, name)                                                                              \
	extern const struct section_ops name##_section;                                            \
	extern const char *const name##_json_keys[];                                               \
	void name##_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows);       \
	void name##_read_json(struct json_reader *reader, const struct word *key);                 \
	void name##_finish_json(struct json_reader *reader);                                       \
	void name##_diff(struct diff *diff);
SECTION_LIST(X)
#undef X

extern const struct section_ops *const section_ops[SECTIONS];

#define for_each_section(section) for (enum section(section) = 0; (section) < SECTIONS; (section)++)

/* Runs an operation, unless the snapshot lacks the section or the section has no need of it. */
#define SECTION_CALL(section, operation, snapshot, ...)                                            \
	((snapshot)->sections[section] && section_ops[section]->operation                          \
		 ? section_ops[section]->operation(snapshot, ##__VA_ARGS__)                        \
		 : (void)0)

static inline struct snapshot_size section_size_in(const struct snapshot *snapshot,
						   enum section section)
{
	return snapshot->sections[section] ? section_ops[section]->size(snapshot)
					   : (struct snapshot_size){ 0 };
}
