/* Symbolizes the user frames of profiles and trace events, and marks incomplete stacks. */
#pragma once

#include "data/events/events.h"
#include "data/profile/profile.h"
#include "model/source.h"
#include "symbols/query.h"

/* Runs first on each frame, so that a source can symbolize it or open its file. */
typedef struct frame (*frame_preparer)(const struct frame *frame, void *context);

/* What a profile needs of the files. */
struct resolve_options symbolize_options(const struct sampling *sampling, bool by_frame_pointer);

/* `prepare` may be NULL. */
void symbolize_profile(struct snapshot *snapshot, struct resolve_options options,
		       frame_preparer prepare, void *context);

/* Files that could not be read are counted in `losses`. */
void symbolize_events(struct events *events, struct resolve_options options,
		      struct snapshot *losses);
