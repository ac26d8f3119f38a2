/* Tells the kernel side which tasks the filter and the command select. */
#pragma once

#include "live/settings.h"
#include "model/query.h"
#include "shared/tables.h"

struct kw_targets targets_plan(const struct query *query, const struct live_settings *settings);
