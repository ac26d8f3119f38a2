/* The source for -i: it projects the files' windows onto the query, and sums them by interval. */
#pragma once

#include "model/file_source.h"

struct merge_reader;

/* Both arguments must outlive the source. Logs the cause and returns NULL on failure. */
struct source *replay_open(const struct query *query, const struct file_settings *settings);

/* Like replay_open(), but takes ownership of files that are already open. */
struct source *replay_new(struct merge_reader *files, const struct query *query);
