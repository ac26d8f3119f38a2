/* The HTTP port, with limits on the connections and memory that clients can use. */
#pragma once

#include <event2/event.h>
#include <event2/http.h>

#define MAX_CLIENTS 64

struct listener {
	struct evhttp *http;
	struct evconnlistener *socket;
	struct event *retry;
	char *address; /* HOST:PORT, with the port that was actually bound */
};

/* Logs the cause and returns a negative errno on failure; close it even so. */
int listener_open(struct listener *listener, struct event_base *base, const char *host, int port);
void listener_close(struct listener *listener);

/* Replies with a status and one line of text. */
void listener_refuse(struct evhttp_request *request, int status, const char *why);
