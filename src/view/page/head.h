/* The words and figures of an explanation's page that do not depend on the selection. */
#pragma once

#include "view/why/report.h"

struct json_object;

/* The line of `why --json` without its stacks, and with what only a page needs. */
struct json_object *page_head_encode(const struct why_report *report);
