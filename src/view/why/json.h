/* An explanation as JSON. See docs/json.md. */
#pragma once

#include "view/why/report.h"

struct json_object;

struct json_object *why_report_encode(const struct why_report *report);
