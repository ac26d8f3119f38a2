#include "util/log.h"

#include "util/text.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool verbose;
static __thread bool blocking = true;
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

__attribute__((format(printf, 2, 0))) static void log_line(const char *prefix, const char *format,
							   va_list args)
{
	char line[1024];
	char *escaped;

	vsnprintf(line, sizeof(line), format, args);
	escaped = text_escape(line);
	if (diverted)
		diverted(escaped, diverted_context);
	else if (blocking || log_has_room())
		fprintf(stderr, "%s%s\n", prefix, escaped);
	free(escaped);
}

void log_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("kwork: ", format, args);
	va_end(args);
}

void log_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("", format, args);
	va_end(args);
}

void log_require(bool succeeded, const char *action)
{
	if (succeeded)
		return;
	fprintf(stderr, "kwork: cannot %s: %s\n", action, strerror(errno));
	exit(EXIT_FAILURE);
}

void log_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("kwork: ", format, args);
	va_end(args);
	exit(EXIT_USAGE);
}
