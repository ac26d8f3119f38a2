#include "util/log.h"

#include "util/mem.h"
#include "util/text.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool verbose;
static __thread bool blocking = true;
static __thread bool quiet;
static void (*diverted)(const char *line, void *context);
static void *diverted_context;

void log_set_verbose(bool on)
{
	verbose = on;
}

bool log_is_verbose(void)
{
	return verbose;
}

void log_divert(void (*take)(const char *line, void *context), void *context)
{
	diverted = take;
	diverted_context = context;
}

bool log_is_diverted(void)
{
	return diverted;
}

bool log_has_room(void)
{
	return poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, 0) > 0;
}

void log_set_blocking(bool on)
{
	blocking = on;
}

bool log_set_quiet(bool on)
{
	bool before = quiet;

	quiet = on;
	return before;
}

void log_line(const char *prefix, const char *format, ...)
{
	autofree char *escaped = NULL;
	char line[1024];
	va_list args;

	if (quiet)
		return;
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	escaped = text_escape(line);
	if (diverted)
		diverted(escaped, diverted_context);
	else if (blocking || log_has_room())
		fprintf(stderr, "%s%s\n", prefix, escaped);
}

void log_require(bool succeeded, const char *action)
{
	if (succeeded)
		return;
	fprintf(stderr, "kwork: cannot %s: %s\n", action, strerror(errno));
	exit(EXIT_FAILURE);
}
