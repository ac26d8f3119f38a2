/* Answers pprof's route. One profile is taken at a time, on a thread, and only while it is wanted.
 */
#pragma once

#include "model/source.h"
#include "serve/listener.h"
#include "util/text.h"

#include <pthread.h>

#define USUAL_PULL_SECONDS 30
#define MOST_PULL_SECONDS 300

struct pulls {
	struct request request;
	struct source *(*open)(const struct request *request);
	struct evhttp_request *client; /* or NULL */
	struct event *done;
	int done_fd; /* these two are event descriptors */
	int stop_fd;
	pthread_t thread;
	struct text_builder result;
};

/* Logs the cause and returns a negative errno if no profile can be taken; end it even so. */
int pulls_begin(struct pulls *pulls, struct event_base *base, const struct request *request,
		struct source *(*open)(const struct request *));

/* The handler of the route. */
void pulls_take(struct evhttp_request *request, void *context);

void pulls_end(struct pulls *pulls);
