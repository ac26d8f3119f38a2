/* Answers /metrics with everything measured up to the moment of the request. */
#pragma once

#include "driver/driver.h"
#include "serve/listener.h"
#include "serve/metrics.h"

struct scrapes {
	struct sink sink;
	struct source *source;
	struct metrics *metrics;
	struct event *window_ready;
	struct event *end_timer;
	uint64_t ended_ns; /* when the source was last asked to end a window */
	struct {
		struct evhttp_request *request;
		uint64_t since_ns;
	} waiting[MAX_CLIENTS];
	size_t nr_waiting;
};

void scrapes_begin(struct scrapes *scrapes, struct event_base *base, struct source *source,
		   const struct metrics_options *options);

/* The handler of the route. */
void scrapes_handle(struct evhttp_request *request, void *context);

void scrapes_end(struct scrapes *scrapes);
