/* Writes saves in order on a thread of its own, so that a slow one does not delay the recording. */
#pragma once

#include "cmd/options/options.h"
#include "cmd/triggers/save.h"

struct saver;

/* Logs the cause and returns NULL on failure. */
struct saver *saver_start(const struct options *options);

/* Takes over the save. While the disk is full, it is tried again until the saver is finished. */
void saver_add(struct saver *saver, struct save *save);

/* Call it once the recording is closed. Waits for all saves, and returns false if any was lost. */
bool saver_finish(struct saver *saver);
