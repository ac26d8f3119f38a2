/* Small loads on the calling thread, each with a counter of the kernel's that tells its size. */
#pragma once

#include "model/snapshot.h"

struct measurement {
	uint64_t value;
	uint64_t below; /* how far it may rightly be under the kernel's */
	uint64_t above;
};

struct answer {
	const char *what;
	const char *witness; /* the kernel's counter */
	bool is_time;
	uint64_t (*count)(void);
	bool (*load)(void); /* false if this machine does not allow it */
	struct measurement (*measure)(const struct snapshot *window);
};

extern const struct answer answer_runtime, answer_softirqs, answer_waits, answer_faults;
