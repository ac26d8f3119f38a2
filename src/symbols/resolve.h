/* Symbolizes offsets in objects, each object in its own job. */
#pragma once

#include "symbols/query.h"

/* It gives up on an object whose job stalls, and on all of them a few seconds after a signal. */
void symbols_resolve(struct symbol_query *queries, size_t count, struct resolve_options options);

/*
 * Starts a job that symbolizes the object's `use.offsets`, which must be sorted, and then closes
 * its files. Later queries get those results. Returns false if the object's job is busy.
 */
bool symbols_release(struct object *object, struct resolve_options options);
