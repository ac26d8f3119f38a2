/* The running kernel as a source of snapshots. */
#pragma once

#include "live/settings.h"
#include "model/source.h"

/* Attaches the hooks. Logs the cause and returns NULL on failure. Borrows both arguments. */
struct source *live_open(const struct query *query, const struct live_settings *settings);
