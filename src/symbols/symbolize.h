/* Gives the user frames of a profile their names, and marks the stacks that end too soon. */
#pragma once

#include "data/events/events.h"
#include "data/profile/profile.h"
#include "model/source.h"

/* A source's last word on each frame: it may name it, or get hold of its file. */
struct preparer {
	struct frame (*prepare)(const struct frame *frame, void *context);
	void *context;
};

/* `preparer` may be NULL. */
void symbolize_profile(struct snapshot *snapshot, const struct sampling *sampling,
		       const struct preparer *preparer);

/* The same for call chains. Files that could not be read are added to `losses`. */
void symbolize_events(struct events *events, struct snapshot *losses);
