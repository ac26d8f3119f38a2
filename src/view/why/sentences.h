/* A finding as sentences, each of which is a line of the report. */
#pragma once

#include "view/why/report.h"

/* Sentences are left out from the last of these, until the report fits. */
enum detail {
	DETAIL_HEADLINE,
	DETAIL_CULPRIT,
	DETAIL_WORST,
	DETAIL_CHAIN,
	DETAIL_CALLERS,
};

#define MAX_SENTENCES 12

struct sentences {
	struct {
		enum detail detail;
		char *text; /* not escaped */
	} at[MAX_SENTENCES];
	size_t count;
};

/* The first is the headline. */
struct sentences sentences_of(const struct why_report *report, const struct finding *finding);
void sentences_release(struct sentences *sentences);
