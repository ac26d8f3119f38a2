#include "serve/pulls.h"

#include "util/log.h"
#include "util/mem.h"
#include "util/thread.h"
#include "view/view.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <malloc.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define HTTP_CONFLICT 409

static void print_profile(struct pulls *pulls, struct source *source, FILE *out)
{
	struct view view = { .report = REPORT_PROFILE,
			     .format = &format_pprof,
			     .filter = pulls->request.filter,
			     .out = out };
	struct pollfd watched[] = { { .fd = source->fd, .events = POLLIN },
				    { .fd = pulls->stop_fd, .events = POLLIN } };
	struct parcel parcel = { 0 };

	while (!parcel.window && !watched[1].revents) {
		poll(watched, ARRAY_SIZE(watched), -1);
		source->next(source, &parcel);
	}
	if (parcel.window)
		view_print(&view, parcel.window);
	snapshot_free(parcel.window);
}

static void *pull(void *argument)
{
	struct pulls *pulls = argument;
	FILE *out = text_begin(&pulls->result);
	struct source *source = pulls->open(&pulls->request);

	if (source && !source->start(source))
		print_profile(pulls, source, out);
	if (source)
		source->close(source);
	text_end(&pulls->result);
	/* Loading takes twice what serving does, and the allocator would keep it. */
	malloc_trim(0);
	eventfd_write(pulls->done_fd, 1);
	return NULL;
}

static void answer(evutil_socket_t fd, short what, void *context)
{
	struct pulls *pulls = context;
	struct evhttp_request *client = pulls->client;

	pthread_join(pulls->thread, NULL);
	eventfd_read(pulls->done_fd, &(eventfd_t){ 0 });
	pulls->client = NULL;
	if (pulls->result.size) {
		evhttp_add_header(evhttp_request_get_output_headers(client), "Content-Type",
				  "application/octet-stream");
		evbuffer_add(evhttp_request_get_output_buffer(client), pulls->result.text,
			     pulls->result.size);
		evhttp_send_reply(client, HTTP_OK, NULL, NULL);
	} else {
		listener_refuse(client, HTTP_INTERNAL,
				"No profile could be taken; kwork's log says why.");
	}
	free(pulls->result.text);
}

int pulls_begin(struct pulls *pulls, struct event_base *base, const struct request *request,
		struct source *(*open)(const struct request *))
{
	struct source *trial = open(request);

	*pulls = (struct pulls){ .request = *request,
				 .open = open,
				 .done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				 .stop_fd = eventfd(0, EFD_CLOEXEC) };
	pulls->done =
		mem_check(event_new(base, pulls->done_fd, EV_READ | EV_PERSIST, answer, pulls));
	event_add(pulls->done, NULL);
	if (!trial)
		return -ENODEV;
	trial->close(trial);
	return 0;
}

/* 0 if it is not a number in range. */
static unsigned long seconds_in(struct evhttp_request *request)
{
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	unsigned long seconds = USUAL_PULL_SECONDS;
	struct evkeyvalq pairs;
	const char *text;

	if (evhttp_parse_query_str(query ?: "", &pairs))
		return 0;
	text = evhttp_find_header(&pairs, "seconds");
	if (text)
		seconds = text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);
	evhttp_clear_headers(&pairs);
	return seconds <= MOST_PULL_SECONDS ? seconds : 0;
}

void pulls_take(struct evhttp_request *request, void *context)
{
	autofree char *range =
		mem_format("GET it with seconds=N, from 1 to %d.", MOST_PULL_SECONDS);
	unsigned long seconds = seconds_in(request);
	struct pulls *pulls = context;

	if (!seconds || evhttp_request_get_command(request) != EVHTTP_REQ_GET) {
		listener_refuse(request, HTTP_BADREQUEST, range);
	} else if (pulls->client) {
		listener_refuse(request, HTTP_CONFLICT, "Another profile is being taken.");
	} else {
		pulls->request.duration_ns = seconds * NS_PER_S;
		if (thread_start(&pulls->thread, pull, pulls, "a profile"))
			listener_refuse(request, HTTP_SERVUNAVAIL,
					"No thread could be started; kwork's log says why.");
		else
			pulls->client = request;
	}
}

void pulls_end(struct pulls *pulls)
{
	eventfd_write(pulls->stop_fd, 1);
	if (pulls->client)
		answer(-1, 0, pulls);
	event_free(pulls->done);
	close(pulls->done_fd);
	close(pulls->stop_fd);
}
