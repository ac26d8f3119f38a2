/* One line of `kwork check'. */
#pragma once

#include "util/log.h"

#include <stddef.h>

enum verdict {
	VERDICT_FINE,
	VERDICT_LIMITED, /* it works, with some features missing */
	VERDICT_FAILED,
};

enum finding_group {
	FINDING_MACHINE,
	FINDING_COMMANDS,
	FINDING_ANSWERS,
	FINDING_GROUPS,
};

struct finding {
	enum finding_group group;
	enum verdict verdict;
	const char *topic;
	char *text; /* includes the fix, unless the verdict is fine */
};

struct findings {
	struct finding *at;
	size_t count;
};

printf_like(5) void findings_add(struct findings *findings, enum finding_group group,
				 const char *topic, enum verdict verdict, const char *format, ...);
void findings_release(struct findings *findings);
