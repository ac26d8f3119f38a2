/* Serves what a live source measures over HTTP, until a signal comes. */
#pragma once

#include "model/source.h"
#include "serve/metrics.h"

struct server_options {
	const char *host;
	int port;
	struct metrics_options metrics;
	const struct query *totals;
	const struct query *profile; /* or NULL */
	struct source *(*open)(const struct query *query, void *context);
	void *context;

	/* Called once the programs are attached. Logs a failure, and returns -errno. */
	int (*drop_capabilities)(bool profiles);
};

/* Returns the exit status. */
int server_run(const struct server_options *options);
