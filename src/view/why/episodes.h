/* Episodes in words. No text is escaped, and the caller frees each. */
#pragma once

#include "view/why/report.h"

/* "Long run of redis-server:1234" */
char *episode_title(const struct episode *episode);

/* "967 ms computing, in keysCommand (redis-server); held up redis-cli" */
char *episode_cause(const struct episode *episode);

/* Both of those in one sentence. */
char *episode_summary(const struct episode *episode);

/* The argument of --time that selects its windows. */
char *episode_span(const struct why_report *report, const struct episode *episode);

/* The command that shows more of it. */
char *episode_next(const struct why_report *whole, const struct episode *episode);

/* A report on the episode's windows alone, to word its finding with. It owns nothing. */
struct why_report episode_report(const struct episode *episode, const struct why_style *style);

/* The list with which the report on a file begins. It prints nothing if none were sought. */
void episodes_print(FILE *out, const struct why_report *report);
