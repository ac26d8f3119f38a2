/* Messages for the user. They go to standard error, escaped, one line each. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#define EXIT_USAGE 2
#define printf_like(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void log_set_verbose(bool on);
bool log_is_verbose(void);

/* Passes every thread's messages to `take` instead of printing them. NULL undoes this. */
void log_divert(void (*take)(const char *line, void *context), void *context);
bool log_is_diverted(void);

/* Whether a line can be written to standard error without blocking. */
bool log_has_room(void);

/* While false, this thread drops a message rather than block on standard error. */
void log_set_blocking(bool on);

/* While true, this thread drops every message. Returns the setting before. */
bool log_set_quiet(bool on);

printf_like(2) void log_line(const char *prefix, const char *format, ...);

#define log_note(...) log_line("", __VA_ARGS__)
#define log_error(...) log_line("kwork: ", __VA_ARGS__)
#define log_usage_error(...) (log_error(__VA_ARGS__), exit(EXIT_USAGE))

/* Unless the call succeeded, prints "cannot ACTION" with errno's text, and exits. */
void log_require(bool succeeded, const char *action);
