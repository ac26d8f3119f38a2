/* Lists what an explanation could not see, because it was not measured or was lost. */
#pragma once

#include "view/why/report.h"

struct gaps {
	char **at; /* phrases, which are not escaped */
	size_t count;
	bool can_be_recorded; /* `kwork record --full` has some of what the file lacks */
};

struct gaps gaps_list(const struct why_report *report);
void gaps_release(struct gaps *gaps);
