#include "util/units.h"

#include "util/mem.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_UPTIME_NS (NS_PER_S * 86400 * 365 * 20)
#define MIN_CLOCK_STEP_NS ((int64_t)(10 * NS_PER_MS))
#define MAX_TIME_NS (100.0 * 365 * 86400 * NS_PER_S)

static const struct {
	const char *names[5];
	uint64_t ns;
} time_units[] = {
	{ { "ns", "nsec" }, 1 },
	{ { "us", "usec", "µs", "μs" }, NS_PER_US },
	{ { "ms", "msec", "msecs" }, NS_PER_MS },
	{ { "", "s", "sec", "secs", "seconds" }, NS_PER_S },
	{ { "second" }, NS_PER_S },
	{ { "m", "min", "mins", "minute", "minutes" }, 60 * NS_PER_S },
	{ { "h", "hr", "hour", "hours" }, 3600 * NS_PER_S },
	{ { "d", "day", "days" }, 86400 * NS_PER_S },
};

static int64_t monotonic_offset_ns;

void clock_set_offset(int64_t ns)
{
	monotonic_offset_ns = ns;
}

int64_t clock_offset(void)
{
	return monotonic_offset_ns;
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec -
	       (clock == CLOCK_MONOTONIC ? monotonic_offset_ns : 0);
}

struct timespec timespec_from_ns(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

static uint64_t unit_ns(const char *name)
{
	array_for_each(unit, time_units, ARRAY_SIZE(time_units)) {
		for (size_t j = 0; j < ARRAY_SIZE(unit->names); j++) {
			if (unit->names[j] && !strcasecmp(name, unit->names[j]))
				return unit->ns;
		}
	}
	return 0;
}

int time_parse(const char *text, uint64_t *ns)
{
	const char *number = text + strspn(text, " ");
	char *end;
	long double value = strtold(number, &end);
	uint64_t unit = unit_ns(end + strspn(end, " "));

	/* strtold() also takes signs, exponents, hexadecimal and "inf". */
	if (end == number || end != number + strspn(number, "0123456789.") || !unit)
		return -EINVAL;
	if (value * unit > MAX_TIME_NS)
		return -ERANGE;
	*ns = (uint64_t)(value * unit + 0.5L);
	return 0;
}

struct short_text time_text(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	struct short_text out;
	size_t unit = 0;
	int decimals = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	if (unit)
		decimals = (value < 9.995) + (value < 99.95);
	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, value, units[unit]);
	return out;
}

struct short_text count_text(uint64_t count)
{
	struct short_text out = { 0 };
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *end = out.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return out;
}

bool wall_is_known(uint64_t wall_ns)
{
	return wall_ns >= MAX_UPTIME_NS;
}

bool is_clock_step(int64_t ns)
{
	return ns <= -MIN_CLOCK_STEP_NS || ns >= MIN_CLOCK_STEP_NS;
}

static void append_zone(char *text, long east_seconds)
{
	long minutes = labs(east_seconds) / 60;

	if (minutes)
		sprintf(strchr(text, '\0'), "%c%02ld:%02ld", east_seconds < 0 ? '-' : '+',
			minutes / 60 % 100, minutes % 60);
	else
		stpcpy(strchr(text, '\0'), "Z");
}

/* A monotonic time prints as seconds, with at least three decimals. */
struct short_text wall_text(uint64_t wall_ns, unsigned int style)
{
	int digits = style & WALL_MICROSECONDS ? 6 : style & WALL_SECONDS ? 0 : 3;
	bool known = wall_is_known(wall_ns);
	time_t seconds = (time_t)(wall_ns / NS_PER_S);
	struct short_text out;
	struct tm tm;
	size_t at = strftime(out.text, sizeof(out.text), style & WALL_DATE ? "%FT%T" : "%T",
			     (style & WALL_UTC ? gmtime_r : localtime_r)(&seconds, &tm));

	if (!known)
		at = sprintf(out.text, "%u", (unsigned int)seconds);
	if (digits || !known)
		snprintf(
			out.text + at, sizeof(out.text) - at, ".%0*u", digits ?: 3,
			(unsigned int)(wall_ns % NS_PER_S / (digits == 6 ? NS_PER_US : NS_PER_MS)));
	if (known)
		append_zone(out.text, tm.tm_gmtoff);
	return out;
}

double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
