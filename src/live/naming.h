/* Gives the user frames of a live profile their names, and marks the stacks that end too soon. */
#pragma once

#include "model/source.h"

void naming_finish(struct snapshot *snapshot, const struct sampling *sampling);

/* The same for call chains. Returns how many files could not be read. */
uint64_t naming_finish_singles(struct singles *singles);
