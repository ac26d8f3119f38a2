/* One line of `kwork check'. */
#pragma once

#include "util/log.h"

#include <stddef.h>

enum verdict {
	VERDICT_FINE,
	VERDICT_LIMITED, /* it works, with less */
	VERDICT_FAILED,
};

enum section {
	SECTION_MACHINE,
	SECTION_COMMANDS,
	SECTION_ANSWERS,
	SECTIONS,
};

struct finding {
	enum section section;
	enum verdict verdict;
	const char *topic;
	char *text; /* with the fix, unless it is fine */
};

struct findings {
	struct finding *at;
	size_t count;
	size_t capacity;
};

printf_like(5) void findings_add(struct findings *findings, enum section section, const char *topic,
				 enum verdict verdict, const char *format, ...);
void findings_release(struct findings *findings);
