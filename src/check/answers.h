/* Small loads to run on the calling thread, each with a kernel counter that knows the answer. */
#pragma once

#include "model/snapshot.h"

struct measurement {
	uint64_t value;
	uint64_t below; /* the tolerances, below and above the kernel's count */
	uint64_t above;
};

struct answer {
	const char *what;
	const char *counter; /* the name of the kernel's counter */
	bool is_time;
	uint64_t (*count)(void);
	bool (*load)(void); /* false if this machine does not allow it */
	struct measurement (*measure)(const struct snapshot *window);
};

extern const struct answer answer_runtime, answer_softirqs, answer_waits, answer_sleeps,
	answer_faults;
