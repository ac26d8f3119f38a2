/* What an explanation needs of a source. */
#pragma once

#include "model/query.h"

#define WHY_FREQUENCY 199 /* of samples; it avoids lockstep with timers that run at round rates */

/* Widens a query whose filter is the target. A file is asked for whatever it has, of all tasks. */
void why_widen_query(struct query *query, bool of_files, bool has_target);
