/* Draws trace events as slices, and wakeups as arrows. */
#pragma once

#include "data/events/events.h"
#include "view/events/trace/tracks.h"

void slices_add_event(struct tracks *tracks, const struct trace_event *event,
		      struct axis_range range);

/* Marks a window that has any losses. */
void slices_add_losses(struct tracks *tracks, const struct snapshot *window,
		       struct axis_range range);

/* Ends the arrows that no slice has taken. */
void slices_finish(struct tracks *tracks);
