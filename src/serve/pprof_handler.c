#include "serve/pprof_handler.h"

#include "driver/driver.h"
#include "util/mem.h"
#include "util/thread.h"
#include "view/view.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <malloc.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define HTTP_CONFLICT 409

static void *take_profile(void *argument)
{
	struct pprof_handler *handler = argument;
	struct view view = { .report = REPORT_PROFILE,
			     .format = &format_pprof,
			     .filter = handler->query.filter,
			     .out = text_begin(&handler->result) };
	struct source *source = handler->options->open(&handler->query, handler->options->context);
	struct snapshot *window =
		source && !source->start(source) ? driver_collect(source, handler->stop_fd) : NULL;

	if (window)
		view_print(&view, window);
	snapshot_free(window);
	if (source)
		source->close(source);
	text_end(&handler->result);
	/* Loading the BPF programs doubles the heap, and malloc would not return the memory. */
	malloc_trim(0);
	eventfd_write(handler->done_fd, 1);
	return NULL;
}

static void answer(evutil_socket_t fd, short what, void *context)
{
	struct pprof_handler *handler = context;
	struct evhttp_request *client = handler->client;

	pthread_join(handler->thread, NULL);
	eventfd_read(handler->done_fd, &(eventfd_t){ 0 });
	handler->client = NULL;
	if (handler->result.size) {
		evhttp_add_header(evhttp_request_get_output_headers(client), "Content-Type",
				  "application/octet-stream");
		evbuffer_add(evhttp_request_get_output_buffer(client), handler->result.text,
			     handler->result.size);
		evhttp_send_reply(client, HTTP_OK, NULL, NULL);
	} else {
		listener_refuse(client, HTTP_INTERNAL,
				"No profile could be taken; kwork's log says why.");
	}
	free(handler->result.text);
}

int pprof_handler_begin(struct pprof_handler *handler, struct event_base *base,
			const struct server_options *options)
{
	struct source *trial = options->open(options->profile, options->context);

	*handler = (struct pprof_handler){ .query = *options->profile,
					   .options = options,
					   .done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
					   .stop_fd = eventfd(0, EFD_CLOEXEC) };
	handler->done =
		mem_check(event_new(base, handler->done_fd, EV_READ | EV_PERSIST, answer, handler));
	event_add(handler->done, NULL);
	if (!trial)
		return -ENODEV;
	trial->close(trial);
	return 0;
}

/* Returns the request's `seconds`, or 0 if that is not a number in range. */
static unsigned long seconds_in(struct evhttp_request *request)
{
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	unsigned long seconds = DEFAULT_PROFILE_SECONDS;
	struct evkeyvalq pairs;
	const char *text;

	if (evhttp_parse_query_str(query ?: "", &pairs))
		return 0;
	text = evhttp_find_header(&pairs, "seconds");
	if (text)
		seconds = text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);
	evhttp_clear_headers(&pairs);
	return seconds <= MAX_PROFILE_SECONDS ? seconds : 0;
}

void pprof_handler_handle(struct evhttp_request *request, void *context)
{
	autofree char *range =
		mem_format("GET it with seconds=N, from 1 to %d.", MAX_PROFILE_SECONDS);
	unsigned long seconds = seconds_in(request);
	struct pprof_handler *handler = context;

	if (!seconds || evhttp_request_get_command(request) != EVHTTP_REQ_GET) {
		listener_refuse(request, HTTP_BADREQUEST, range);
	} else if (handler->client) {
		listener_refuse(request, HTTP_CONFLICT, "Another profile is being taken.");
	} else {
		handler->query.duration_ns = seconds * NS_PER_S;
		if (thread_start(&handler->thread, take_profile, handler, "a profile"))
			listener_refuse(request, HTTP_SERVUNAVAIL,
					"No thread could be started; kwork's log says why.");
		else
			handler->client = request;
	}
}

void pprof_handler_end(struct pprof_handler *handler)
{
	eventfd_write(handler->stop_fd, 1);
	if (handler->client)
		answer(-1, 0, handler);
	event_free(handler->done);
	close(handler->done_fd);
	close(handler->stop_fd);
}
