/*
 * Decides when a live recording is saved. A save is pending from its incident until the time after
 * that has been recorded. Then the saver gets it, and the rest begins.
 */
#pragma once

#include "cmd/options/options.h"

struct triggers;

/* Checks before measuring that the conditions' saves have a place. Logs the cause if not. */
bool triggers_may_save(const struct options *options);

/* Logs the cause and returns NULL on failure. */
struct triggers *triggers_start(const struct options *options);

/* Call these with what the recorder has just been given. */
void triggers_add_events(struct triggers *triggers, const struct events *events);
void triggers_add_window(struct triggers *triggers, const struct snapshot *window,
			 struct recorder *recorder);

/* For USR2. Returns whether a save now waits for the present window to end. */
bool triggers_save_now(struct triggers *triggers);

/*
 * Call it once the recording is closed, with its last path. Writes what is pending, frees the
 * triggers, and returns false if any save was lost.
 */
bool triggers_finish(struct triggers *triggers, const char *recording);
