/* The source for -i: plays back stored windows and trace events, of several files in order. */
#pragma once

#include "model/source.h"

/*
 * `paths` ends in NULL. The request must outlive the source, and its classes may change until
 * start(). Logs the cause and returns NULL on failure.
 */
struct source *replay_open(const struct query *query, const struct file_settings *settings);
