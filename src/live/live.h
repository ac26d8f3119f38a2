/* The running kernel as a source of snapshots. */
#pragma once

#include "model/source.h"

/* Attaches the hooks. Logs the cause and returns NULL on failure. The request must outlive it. */
struct source *live_open(const struct request *request);
