/* What the log says of a save. No text is escaped, and the caller frees each. */
#pragma once

#include "cmd/triggers/save.h"
#include "model/snapshot.h"
#include "view/why/style.h"

/* "wait>50ms: nginx:812 waited 82.0 ms for a CPU from 12:00:01.250Z", or "USR2 at ...". */
char *summary_of_incident(const struct save *save);

/*
 * The first finding of `why` for the incident's task or handler, and otherwise for what the filter
 * picks. `windows` is the sum of those that the incident touches, and may be NULL.
 */
char *summary_of_finding(const struct incident *incident, struct snapshot *windows,
			 const struct filter *filter, const struct why_style *style);
