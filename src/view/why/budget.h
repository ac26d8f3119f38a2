/* The parts of an explanation's budget, with their names. */
#pragma once

#include "view/why/report.h"

struct budget {
	struct budget_entry {
		const char *key; /* in JSON */
		const char *title;
		uint64_t ns;
		int percent;  /* these add up to 100, unless the total is 0 */
		bool is_rare; /* so it is not worth showing at 0% */
	} at[BUDGET_PARTS];
	size_t count;
	uint64_t total_ns;
};

/* For the machine, the parts are those of its CPUs' time. Parts that were not measured are absent.
 */
struct budget budget_of(const struct why_report *report);
