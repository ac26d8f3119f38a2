/* One event can be unusual for many tasks, and in several ways. This makes it one episode. */
#pragma once

#include "why/episodes/unusual.h"

/* Returns the episodes that cost most, without their spans. Reorders the outliers. */
struct episodes group_outliers(struct outliers *outliers);

/* Keeps the episodes of both that cost most. None may be explained yet. Takes over `from`. */
void group_merge(struct episodes *into, struct episodes from);
