/* Finds the function that best stands for the stacks of some activities. */
#pragma once

#include "why/threads.h"

/* Sets the cause's place, its callers and its heaviest stacks. */
void place_find(const struct analysis *analysis, const struct activities *list,
		struct cause *cause);
