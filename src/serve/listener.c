#include "serve/listener.h"

#include "util/log.h"
#include "util/mem.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netdb.h>
#include <string.h>

#define MAX_REQUEST_BYTES 8192
#define TIMEOUT_S 10
#define RETRY_US 50000

static void log_if_verbose(int severity, const char *message)
{
	if (log_is_verbose())
		log_note("%s", message);
}

/* libevent does not count connections, but each one that reads or writes has an event. */
static bool is_crowded(struct event_base *base)
{
	return event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED) >= 2 * MAX_CLIENTS;
}

/* Stops accepting while there are too many clients. New ones wait in the listen backlog. */
static void throttle(evutil_socket_t fd, short what, void *context)
{
	struct listener *listener = context;

	if (is_crowded(event_get_base(listener->retry))) {
		evconnlistener_disable(listener->socket);
		evtimer_add(listener->retry, &(struct timeval){ .tv_usec = RETRY_US });
	} else {
		evconnlistener_enable(listener->socket);
	}
}

static struct bufferevent *new_client(struct event_base *base, void *listener)
{
	struct bufferevent *client = mem_check(bufferevent_socket_new(base, -1, 0));

	bufferevent_setwatermark(client, EV_READ, 0, 2 * MAX_REQUEST_BYTES);
	throttle(-1, 0, listener);
	return client;
}

static int bind_to(struct listener *listener, struct event_base *base,
		   const struct addrinfo *address)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	char host[NI_MAXHOST], port[NI_MAXSERV];

	listener->socket = evconnlistener_new_bind(
		base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
		-1, address->ai_addr, (int)address->ai_addrlen);
	if (!listener->socket)
		return -errno;
	mem_check(evhttp_bind_listener(listener->http, listener->socket));
	getsockname(evconnlistener_get_fd(listener->socket), (struct sockaddr *)&bound, &size);
	getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	listener->address = mem_format(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
	return 0;
}

int listener_open(struct listener *listener, struct event_base *base, const char *host, int port)
{
	autofree char *service = mem_format("%d", port);
	struct addrinfo *addresses;
	int err = evutil_getaddrinfo(host, service,
				     &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &addresses);

	event_set_log_callback(log_if_verbose);
	listener->http = mem_check(evhttp_new(base));
	listener->retry = mem_check(evtimer_new(base, throttle, listener));
	if (err) {
		log_error("cannot listen on '%s': %s; give an address of this machine", host,
			  evutil_gai_strerror(err));
		return -ENOENT;
	}
	evhttp_set_allowed_methods(listener->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(listener->http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(listener->http, 0);
	evhttp_set_timeout(listener->http, TIMEOUT_S);
	evhttp_set_default_content_type(listener->http, "text/plain; charset=utf-8");
	evhttp_set_bevcb(listener->http, new_client, listener);
	err = bind_to(listener, base, addresses);
	evutil_freeaddrinfo(addresses);
	if (err)
		log_error("cannot listen on %s, port %d: %s; choose another with --listen", host,
			  port, strerror(-err));
	return err;
}

void listener_close(struct listener *listener)
{
	evhttp_free(listener->http);
	event_free(listener->retry);
	free(listener->address);
}

void listener_refuse(struct evhttp_request *request, int status, const char *why)
{
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", why);
	evhttp_send_reply(request, status, NULL, NULL);
}
