/* Answers pprof's route. It samples only during a request, one at a time, on its own thread. */
#pragma once

#include "serve/listener.h"
#include "serve/server.h"
#include "util/text.h"

#include <pthread.h>

#define DEFAULT_PROFILE_SECONDS 30
#define MAX_PROFILE_SECONDS 300

struct pprof_handler {
	struct query query;
	const struct server_options *options;
	struct evhttp_request *client; /* or NULL */
	struct event *done;
	int done_fd; /* an eventfd: the thread has finished */
	int stop_fd; /* an eventfd: the server is stopping */
	pthread_t thread;
	struct text_builder result;
};

/* Logs the cause and returns a negative errno if no profile can be taken; end it even so. */
int pprof_handler_begin(struct pprof_handler *handler, struct event_base *base,
			const struct server_options *options);

/* The handler of the route. */
void pprof_handler_handle(struct evhttp_request *request, void *context);

void pprof_handler_end(struct pprof_handler *handler);
