/* Messages for the user. They go to standard error, escaped, one line each. */
#pragma once

#include <stdbool.h>

#define EXIT_USAGE 2
#define printf_like(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void log_set_verbose(bool on);
bool log_is_verbose(void);

/* Hands each message to `take` instead, from any thread, until this is called with NULL. */
void log_divert(void (*take)(const char *line, void *context), void *context);
bool log_is_diverted(void);

/* Whether standard error would take a line now. */
bool log_has_room(void);

/* While false, a message of this thread is dropped if standard error has no room for it. */
void log_set_blocking(bool on);

/* With the program's name in front. */
printf_like(1) void log_error(const char *format, ...);

/* As it stands. */
printf_like(1) void log_note(const char *format, ...);

/* For a call that nothing can go on without: says "cannot ACTION" with errno's text, and exits. */
void log_require(bool succeeded, const char *action);

/* An error, then exit with EXIT_USAGE. */
printf_like(1) _Noreturn void log_usage_error(const char *format, ...);
