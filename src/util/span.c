#include "util/span.h"

#include "util/mem.h"
#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define DAY_NS (86400 * NS_PER_S)
#define MAX_YEAR 600 /* from 1900; nanoseconds run out soon after */

/* "12:00", "12:00:05" or "12:00:05.25". Returns what follows, or NULL. */
static const char *parse_time_of_day(const char *text, struct tm *tm, uint64_t *fraction_ns)
{
	uint64_t digit_ns = NS_PER_S;

	text = strptime(text, "%H:%M", tm);
	if (text && *text == ':')
		text = strptime(text + 1, "%S", tm);
	if (!text || *text != '.')
		return text;
	while (isdigit((unsigned char)*++text)) {
		digit_ns /= 10;
		*fraction_ns += digit_ns * (*text - '0');
	}
	return text;
}

/* Parses "Z", "+01:00" or " UTC", which must end the text. */
static bool parse_zone(const char *text, long *east_seconds)
{
	struct tm zone = { 0 };

	text = strcasecmp(text + strspn(text, " "), "UTC") == 0 ? "" : strptime(text, " %z", &zone);
	*east_seconds = zone.tm_gmtoff;
	return text && !*text;
}

int date_parse(const char *text, uint64_t *wall_ns)
{
	struct tm tm = { .tm_isdst = -1 };
	const char *rest = strptime(text, "%F", &tm);
	uint64_t fraction_ns = 0;
	time_t seconds;
	long east = 0;

	if (rest && *rest && strchr("Tt _", *rest))
		rest = parse_time_of_day(rest + 1, &tm, &fraction_ns);
	if (!rest || (*rest && !parse_zone(rest, &east)) || tm.tm_year > MAX_YEAR)
		return -EINVAL;
	seconds = *rest ? timegm(&tm) - east : mktime(&tm);
	*wall_ns = seconds * NS_PER_S + fraction_ns;
	return seconds < 0 ? -EINVAL : 0;
}

/* A bare number is monotonic seconds, as in perf. A sign or a unit makes it an offset. */
static int moment_parse(struct moment *moment, char *text)
{
	struct tm tm = { 0 };
	const char *rest;
	long east = 0;

	text += strspn(text, " ");
	for (size_t length = strlen(text); length && text[length - 1] == ' ';)
		text[--length] = '\0';
	*moment = (struct moment){ MOMENT_OPEN, 0 };
	if (!*text)
		return 0;
	if (*text == '-') {
		moment->kind = MOMENT_FROM_END;
		return time_parse(text + 1, &moment->ns);
	}
	if (!time_parse(text + (*text == '+'), &moment->ns)) {
		moment->kind = text[strspn(text, "0123456789.")] ? MOMENT_OFFSET : MOMENT_MONOTONIC;
		return 0;
	}
	rest = parse_time_of_day(text, &tm, &moment->ns);
	if (!rest || (*rest && !parse_zone(rest, &east))) {
		moment->kind = MOMENT_WALL;
		return date_parse(text, &moment->ns);
	}
	moment->kind = *rest ? MOMENT_UTC_TIME_OF_DAY : MOMENT_TIME_OF_DAY;
	moment->ns += ((tm.tm_hour * 60 + tm.tm_min) * 60 + tm.tm_sec - east) * NS_PER_S;
	moment->ns = (moment->ns + 2 * DAY_NS) % DAY_NS;
	return 0;
}

int span_parse(struct span *span, const char *text)
{
	autofree char *start = mem_strdup(text);
	char *stop = strchrnul(start, ',');

	if (*stop)
		*stop++ = '\0';
	if (!*text || moment_parse(&span->start, start) || moment_parse(&span->stop, stop))
		return -EINVAL;
	if (span->start.kind != span->stop.kind || span->start.kind == MOMENT_OPEN ||
	    span->start.kind >= MOMENT_TIME_OF_DAY)
		return 0;
	if (span->start.kind == MOMENT_FROM_END)
		return span->stop.ns < span->start.ns ? 0 : -ERANGE;
	return span->stop.ns > span->start.ns ? 0 : -ERANGE;
}

bool span_needs_length(const struct span *span)
{
	return span->start.kind == MOMENT_FROM_END || span->stop.kind == MOMENT_FROM_END;
}

static void moment_set_length(struct moment *moment, uint64_t length_ns)
{
	if (moment->kind == MOMENT_FROM_END)
		*moment = (struct moment){ MOMENT_OFFSET, length_ns - MIN(moment->ns, length_ns) };
}

void span_set_length(struct span *span, uint64_t length_ns)
{
	/* Only a span with a stop has a midpoint, which can select a window longer than itself. */
	if (span->start.kind == MOMENT_FROM_END && span->stop.kind == MOMENT_OPEN)
		span->stop = (struct moment){ MOMENT_OFFSET, length_ns + 1 };
	moment_set_length(&span->start, length_ns);
	moment_set_length(&span->stop, length_ns);
}

/* Returns the first wall time at or after `from_ns` that has this local time of day. */
static uint64_t next_time_of_day(uint64_t of_day_ns, uint64_t from_ns)
{
	uint64_t wall_ns = 0;

	for (int day = 0; day < 2 && wall_ns < from_ns; day++) {
		struct tm tm;

		localtime_r(&(time_t){ (time_t)(from_ns / NS_PER_S) }, &tm);
		tm.tm_mday += day;
		tm.tm_hour = (int)(of_day_ns / NS_PER_S / 3600);
		tm.tm_min = (int)(of_day_ns / NS_PER_S / 60 % 60);
		tm.tm_sec = (int)(of_day_ns / NS_PER_S % 60);
		tm.tm_isdst = -1;
		wall_ns = mktime(&tm) * NS_PER_S + of_day_ns % NS_PER_S;
	}
	return wall_ns;
}

static void moment_anchor(struct moment *moment, uint64_t start_ns, uint64_t not_before_ns)
{
	if (moment->kind == MOMENT_OFFSET)
		moment->ns += start_ns;
	else if (moment->kind == MOMENT_TIME_OF_DAY)
		moment->ns = next_time_of_day(moment->ns, not_before_ns);
	else if (moment->kind == MOMENT_UTC_TIME_OF_DAY)
		moment->ns =
			not_before_ns + (moment->ns + DAY_NS - not_before_ns % DAY_NS) % DAY_NS;
	else
		return;
	moment->kind = MOMENT_WALL;
}

/* A time of day up to an hour before the file's start means that same day: users round down. */
void span_anchor(struct span *span, uint64_t wall_ns, int64_t step_ns)
{
	uint64_t start_ns = wall_ns + step_ns, earliest_ns = MIN(wall_ns, start_ns);

	earliest_ns -= MIN(earliest_ns, DAY_NS / 24);
	moment_anchor(&span->start, start_ns, earliest_ns);
	moment_anchor(&span->stop, start_ns,
		      span->start.kind == MOMENT_WALL ? span->start.ns : earliest_ns);
}

bool span_is_open(const struct span *span)
{
	return span->start.kind == MOMENT_OPEN && span->stop.kind == MOMENT_OPEN;
}

bool span_needs_wall_clock(const struct span *span)
{
	unsigned int kinds = 1U << span->start.kind | 1U << span->stop.kind;

	return kinds &
	       (1U << MOMENT_WALL | 1U << MOMENT_TIME_OF_DAY | 1U << MOMENT_UTC_TIME_OF_DAY);
}

static uint64_t on_clock(struct moment moment, struct instant instant)
{
	uint64_t boot_wall_ns = instant.wall_ns - instant.monotonic_ns;

	if (moment.kind != MOMENT_WALL)
		return moment.ns;
	return MAX((int64_t)(moment.ns - boot_wall_ns), 0);
}

void span_on_clock(const struct span *span, struct instant instant, uint64_t *start_ns,
		   uint64_t *stop_ns)
{
	*start_ns = on_clock(span->start, instant);
	*stop_ns = span->stop.kind == MOMENT_OPEN ? UINT64_MAX : on_clock(span->stop, instant);
}

static bool is_reached(struct moment moment, struct instant instant)
{
	return (moment.kind == MOMENT_WALL ? instant.wall_ns : instant.monotonic_ns) >= moment.ns;
}

bool span_has_begun(const struct span *span, struct instant instant)
{
	return is_reached(span->start, instant);
}

bool span_has_ended(const struct span *span, struct instant instant)
{
	return span->stop.kind != MOMENT_OPEN && is_reached(span->stop, instant);
}
