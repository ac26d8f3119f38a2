/* Answers /metrics with all that was measured up to the request. */
#pragma once

#include "driver/driver.h"
#include "serve/listener.h"
#include "serve/metrics.h"

struct scrapes {
	struct sink sink;
	struct source *source;
	struct metrics *metrics;
	struct event *window_ready;
	struct event *cut_due;
	uint64_t cut_ns; /* when a window was last asked for */
	struct {
		struct evhttp_request *request;
		uint64_t since_ns;
	} waiting[MAX_CLIENTS];
	size_t nr_waiting;
};

void scrapes_begin(struct scrapes *scrapes, struct event_base *base, struct source *source,
		   const struct metrics_options *options);

/* The handler of the route. */
void scrapes_take(struct evhttp_request *request, void *context);

void scrapes_end(struct scrapes *scrapes);
