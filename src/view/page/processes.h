/* The processes of a command, for the bars on its page. */
#pragma once

#include "view/page/bucket.h"

struct json_object;

/* Adds the longest as `bars`, in order of their starts, and how many there were as `nr_bars`. */
void processes_put(struct json_object *object, const struct bucket_store *store,
		   const struct snapshot *snapshot);
