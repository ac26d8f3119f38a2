/* The command that shows more of a finding. */
#pragma once

#include "view/why/report.h"

/* A line for a POSIX shell, with only printable characters in it. To be freed. */
char *next_command(const struct why_report *report, const struct finding *finding);

/* The line that explains this target in a recording. To be freed. */
char *next_command_for_file(const char *path, const struct filter *target, bool needs_sudo);
