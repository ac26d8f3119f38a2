/* An explanation, with what it takes to put it into words. Both formats and the screen use it. */
#pragma once

#include "view/why/style.h"
#include "why/episodes/episode.h"
#include "why/why.h"

#include <stdio.h>

struct why_report {
	const struct snapshot *snapshot;
	struct filter target; /* a shallow copy */
	const struct why_style *style;
	bool owns_pids;
	struct why why;
	struct episodes episodes;
};

/* The snapshot must be coalesced. Its tasks get their long names, and may lose their command lines.
 */
struct why_report why_report_make(struct snapshot *snapshot, const struct filter *target,
				  const struct why_style *style);
void why_report_release(struct why_report *report);

/* The target as the user would name it. Not escaped, and to be freed. */
char *why_report_title(const struct why_report *report);

/* Fits `height` lines of `width` columns, by leaving out the details of the later findings. */
void why_report_print(FILE *out, const struct why_report *report, int width, int height);

/* Gives the tasks their long names, and drops the command lines that may not be shown. */
void why_style_name_tasks(const struct why_style *style, struct snapshot *snapshot);

/* The first process of the style's `recorded` command, or NULL. */
const struct row *why_style_find_command(const struct why_style *style,
					 const struct snapshot *snapshot);

/* Passes a batch to the search for episodes, and keeps the longest runs. */
void why_style_add_events(struct why_style *style, const struct events *batch);
void why_style_release(struct why_style *style);
