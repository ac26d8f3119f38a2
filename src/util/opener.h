/*
 * Opens other processes' files in a helper process. A request that a FUSE server has taken and not
 * answered cannot be interrupted, even by SIGKILL, so a thread that made it would keep kwork from
 * exiting. The helper holds none of kwork's descriptors, and can be left behind.
 */
#pragma once

#include "util/foreign.h"

#define OPENER_NAME "kwork-opener"

/* Forks the helper, so call it before any thread starts. */
void opener_start(void);

/* foreign_open(), in the helper if there is one. */
int opener_open(const struct fs_view *view, const char *path, struct stat *info);
