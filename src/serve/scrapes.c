#include "serve/scrapes.h"

#include "util/mem.h"
#include "util/text.h"

#include <event2/buffer.h>

/* However many ask, the maps are read no more often. */
#define MIN_PAUSE_NS (100 * NS_PER_MS)

/* Those who waited for one window share one copy of the text. */
struct body {
	char *text;
	size_t users;
};

static void release_body(const void *text, size_t size, void *context)
{
	struct body *body = context;

	if (--body->users)
		return;
	free(body->text);
	free(body);
}

static void answer(struct evhttp_request *request, struct body *body, size_t size)
{
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  "text/plain; version=0.0.4; charset=utf-8");
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		body->users += !evbuffer_add_reference(evhttp_request_get_output_buffer(request),
						       body->text, size, release_body, body);
	evhttp_send_reply(request, HTTP_OK, NULL, NULL);
}

static void answer_those_before(struct scrapes *scrapes, uint64_t end_ns)
{
	struct body *body = mem_alloc(1, sizeof(*body));
	struct text_builder builder;
	size_t kept = 0;

	metrics_print(scrapes->metrics, text_begin(&builder));
	*body = (struct body){ text_end(&builder), 1 };
	for (size_t i = 0; i < scrapes->nr_waiting; i++) {
		if (scrapes->waiting[i].since_ns <= end_ns)
			answer(scrapes->waiting[i].request, body, builder.size);
		else
			scrapes->waiting[kept++] = scrapes->waiting[i];
	}
	scrapes->nr_waiting = kept;
	release_body(NULL, 0, body);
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

static void cut(evutil_socket_t fd, short what, void *context)
{
	struct scrapes *scrapes = context;

	scrapes->cut_ns = clock_ns(CLOCK_MONOTONIC);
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
		.cut_due = mem_check(evtimer_new(base, cut, scrapes)),
	};
	event_add(scrapes->window_ready, NULL);
}

void scrapes_take(struct evhttp_request *request, void *context)
{
	struct scrapes *scrapes = context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t pause_ns = MAX(scrapes->cut_ns + MIN_PAUSE_NS, now) - now;

	if (scrapes->nr_waiting == ARRAY_SIZE(scrapes->waiting)) {
		evhttp_add_header(evhttp_request_get_output_headers(request), "Connection",
				  "close");
		listener_refuse(request, HTTP_SERVUNAVAIL, "Too many scrapes at once.");
		return;
	}
	scrapes->waiting[scrapes->nr_waiting].request = request;
	scrapes->waiting[scrapes->nr_waiting++].since_ns = now;
	evtimer_add(scrapes->cut_due, &(struct timeval){ .tv_usec = (long)(pause_ns / NS_PER_US) });
}

void scrapes_end(struct scrapes *scrapes)
{
	for (size_t i = 0; i < scrapes->nr_waiting; i++)
		listener_refuse(scrapes->waiting[i].request, HTTP_SERVUNAVAIL, "Stopping.");
	event_free(scrapes->window_ready);
	event_free(scrapes->cut_due);
	metrics_free(scrapes->metrics);
}
