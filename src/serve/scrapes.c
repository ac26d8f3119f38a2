#include "serve/scrapes.h"

#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <event2/buffer.h>

/* The minimum time between two readings of the kernel tables, however many clients scrape. */
#define MIN_PAUSE_NS (100 * NS_PER_MS)

static void answer(struct evhttp_request *request, struct evbuffer *body)
{
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  "text/plain; version=0.0.4; charset=utf-8");
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), body);
	evhttp_send_reply(request, HTTP_OK, NULL, NULL);
}

/* The requests that came before the window's end share one refcounted copy of the text. */
static void answer_those_before(struct scrapes *scrapes, uint64_t end_ns)
{
	struct evbuffer *body = mem_check(evbuffer_new());
	struct text_builder builder;
	autofree char *text = NULL;
	size_t kept = 0;

	metrics_print(scrapes->metrics, text_begin(&builder));
	text = text_end(&builder);
	log_require(!evbuffer_add(body, text, builder.size), "allocate a reply");
	for (size_t i = 0; i < scrapes->nr_waiting; i++) {
		if (scrapes->waiting[i].since_ns <= end_ns)
			answer(scrapes->waiting[i].request, body);
		else
			scrapes->waiting[kept++] = scrapes->waiting[i];
	}
	scrapes->nr_waiting = kept;
	evbuffer_free(body);
}

static bool put_window(struct sink *sink, struct snapshot *window, enum source_status status)
{
	struct scrapes *scrapes = (struct scrapes *)sink;

	metrics_add(scrapes->metrics, window);
	if (scrapes->nr_waiting && scrapes->waiting->since_ns <= window->end_ns)
		answer_those_before(scrapes, window->end_ns);
	snapshot_free(window);
	return true;
}

static void take_window(evutil_socket_t fd, short what, void *context)
{
	struct scrapes *scrapes = context;

	driver_step(scrapes->source, &scrapes->sink);
}

static void end_window(evutil_socket_t fd, short what, void *context)
{
	struct scrapes *scrapes = context;

	scrapes->ended_ns = clock_ns(CLOCK_MONOTONIC);
	scrapes->source->end_window(scrapes->source, false);
}

void scrapes_begin(struct scrapes *scrapes, struct event_base *base, struct source *source,
		   const struct metrics_options *options)
{
	*scrapes = (struct scrapes){
		.sink.put = put_window,
		.source = source,
		.metrics = metrics_new(options),
		.window_ready = mem_check(
			event_new(base, source->fd, EV_READ | EV_PERSIST, take_window, scrapes)),
		.end_timer = mem_check(evtimer_new(base, end_window, scrapes)),
	};
	event_add(scrapes->window_ready, NULL);
}

void scrapes_handle(struct evhttp_request *request, void *context)
{
	struct scrapes *scrapes = context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t pause_ns = MAX(scrapes->ended_ns + MIN_PAUSE_NS, now) - now;

	if (scrapes->nr_waiting == ARRAY_SIZE(scrapes->waiting)) {
		evhttp_add_header(evhttp_request_get_output_headers(request), "Connection",
				  "close");
		listener_refuse(request, HTTP_SERVUNAVAIL, "Too many scrapes at once.");
		return;
	}
	scrapes->waiting[scrapes->nr_waiting].request = request;
	scrapes->waiting[scrapes->nr_waiting++].since_ns = now;
	evtimer_add(scrapes->end_timer,
		    &(struct timeval){ .tv_usec = (long)(pause_ns / NS_PER_US) });
}

void scrapes_end(struct scrapes *scrapes)
{
	for (size_t i = 0; i < scrapes->nr_waiting; i++)
		listener_refuse(scrapes->waiting[i].request, HTTP_SERVUNAVAIL, "Stopping.");
	event_free(scrapes->window_ready);
	event_free(scrapes->end_timer);
	metrics_free(scrapes->metrics);
}
