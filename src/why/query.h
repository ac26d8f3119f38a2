/* What an explanation needs of a source. */
#pragma once

#include "model/query.h"

/* Widens a query whose filter is the target. A file is asked for whatever it has, of all tasks. */
void why_widen_query(struct query *query, bool of_files, bool has_target);
