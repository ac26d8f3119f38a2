#include "serve/server.h"

#include "serve/pprof_handler.h"
#include "serve/scrapes.h"
#include "util/cleanup.h"
#include "util/log.h"
#include "util/opener.h"
#include "util/watchdog.h"

#include <signal.h>
#include <sys/eventfd.h>

#define PROFILE_ROUTE "/debug/pprof/profile"

struct server {
	const struct server_options *options;
	struct event_base *base;
	struct listener listener;
	struct scrapes scrapes;
	struct pprof_handler pprof_handler;
};

static void list_routes(struct evhttp_request *request, void *context)
{
	const struct server *server = context;

	listener_refuse(request, HTTP_NOTFOUND,
			server->options->profile
				? "kwork serves /metrics and " PROFILE_ROUTE "?seconds=N."
				: "kwork serves /metrics, and with --profile " PROFILE_ROUTE ".");
}

static void break_loop(evutil_socket_t fd, short what, void *base)
{
	event_base_loopbreak(base);
}

static void wake_loop(void *fd)
{
	eventfd_write(*(int *)fd, 1);
}

static void serve_until_signal(struct server *server)
{
	autoclose int fd = eventfd(0, EFD_CLOEXEC);

	log_require(fd >= 0 && !event_base_once(server->base, fd, EV_READ, break_loop, server->base,
						NULL),
		    "create an eventfd");
	watchdog_set_client(&(struct watchdog_client){ .stop = wake_loop, .context = &fd });
	log_note("Measuring... Prometheus can scrape http://%s/metrics", server->listener.address);
	event_base_dispatch(server->base);
	watchdog_finish(EXIT_SUCCESS);
}

static int serve(struct server *server, struct source *source)
{
	int err = source->start(source);

	if (err)
		return err;
	scrapes_begin(&server->scrapes, server->base, source, &server->options->metrics);
	evhttp_set_cb(server->listener.http, "/metrics", scrapes_handle, &server->scrapes);
	evhttp_set_gencb(server->listener.http, list_routes, server);
	serve_until_signal(server);
	scrapes_end(&server->scrapes);
	return 0;
}

static int serve_with_profiles(struct server *server, struct source *source)
{
	int err;

	evhttp_set_cb(server->listener.http, PROFILE_ROUTE, pprof_handler_handle,
		      &server->pprof_handler);
	err = pprof_handler_begin(&server->pprof_handler, server->base, server->options);
	err = err ?: serve(server, source);
	pprof_handler_end(&server->pprof_handler);
	return err;
}

static int measure(struct server *server)
{
	const struct server_options *options = server->options;
	struct source *source = options->open(options->totals, options->context);
	int err;

	if (!source)
		return EXIT_FAILURE;
	/* Capabilities are per thread, so drop them before any other thread or process starts. */
	err = options->drop_capabilities(options->profile);
	if (!err && options->profile)
		opener_start();
	err = err ?: watchdog_start();
	err = err ?: (options->profile ? serve_with_profiles : serve)(server, source);
	source->close(source);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int server_run(const struct server_options *options)
{
	struct server server = { .options = options, .base = event_base_new() };
	int status = EXIT_FAILURE;

	log_require(server.base, "create an event loop");
	signal(SIGPIPE, SIG_IGN);
	signal(SIGUSR1, SIG_IGN);
	if (!listener_open(&server.listener, server.base, options->host, options->port))
		status = measure(&server);
	listener_close(&server.listener);
	event_base_free(server.base);
	return status;
}
