#include "util/log.h"

#include "util/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool verbose;

void log_set_verbose(bool on)
{
	verbose = on;
}

bool log_is_verbose(void)
{
	return verbose;
}

__attribute__((format(printf, 2, 0))) static void log_line(const char *prefix, const char *format,
							   va_list args)
{
	char line[1024];
	char *escaped;

	vsnprintf(line, sizeof(line), format, args);
	escaped = text_escape(line);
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

void log_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("kwork: ", format, args);
	va_end(args);
	exit(EXIT_USAGE);
}
