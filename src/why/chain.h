/* Follows the wakers of a finding's sleeps, and says what each was mostly doing. */
#pragma once

#include "why/threads.h"

/* Sets the finding's chain, from the activities that its cause is the sum of. */
void chain_follow(const struct analysis *analysis, const struct activities *sleeps,
		  struct finding *finding);
