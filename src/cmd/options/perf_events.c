#include "cmd/options/perf_events.h"

#include "cmd/options/parser.h"
#include "cmd/options/tracepoints.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <linux/perf_event.h>
#include <string.h>

#define MODIFIERS "ukpP"

/* A name like L1-dcache-load-misses. The lists are in the order of the kernel's enums. */
static bool find_cache_event(struct perf_event *event, const char *name)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const uses[] = { "loads",	    "load-misses", "stores",
					    "store-misses", "prefetches",  "prefetch-misses" };

	for (size_t i = 0; i < ARRAY_SIZE(caches) * ARRAY_SIZE(uses); i++) {
		size_t cache = i / ARRAY_SIZE(uses), use = i % ARRAY_SIZE(uses);
		autofree char *whole = mem_format("%s-%s", caches[cache], uses[use]);

		if (strcasecmp(name, whole) == 0) {
			event->type = PERF_TYPE_HW_CACHE;
			event->config = cache | use / 2 << 8 | use % 2 << 16;
			return true;
		}
	}
	return false;
}

static bool find_event(struct perf_event *event, const char *name)
{
	snprintf(event->name, sizeof(event->name), "%s", name);
	for (const struct generic_event *known = generic_events; known->name; known++) {
		if (strcasecmp(name, known->name) == 0 ||
		    (known->alias && strcasecmp(name, known->alias) == 0)) {
			event->type = known->type;
			event->config = known->config;
			return true;
		}
	}
	return find_cache_event(event, name);
}

static void refuse_event(const char *name)
{
	autofree char *tracepoint = tracepoints_qualify(name);
	const char *nearest = generic_events->name;

	for (const struct generic_event *known = generic_events; known->name; known++) {
		if (text_distance(name, known->name) < text_distance(name, nearest))
			nearest = known->name;
	}
	log_usage_error(
		"unknown event '%s'; the nearest is %s. The events are perf's generic hardware, cache and software ones, and tracepoints as SYSTEM:NAME",
		name, tracepoint ?: nearest);
}

/* Consumes the text up to any character in `stops`. Returns a copy, which the caller frees. */
static char *take_until(const char **text, const char *stops)
{
	size_t length = strcspn(*text, stops);

	*text += length;
	return mem_check(strndup(*text - length, length));
}

static void parse_rate(struct perf_event *event, const char **text)
{
	autofree char *term = take_until(text, "/");

	if (text_starts_with(term, "period=") && **text)
		event->period = option_number("period", strchr(term, '=') + 1, 1, MAX_PERIOD);
	else if (text_starts_with(term, "freq=") && **text)
		event->frequency = option_number("freq", strchr(term, '=') + 1, 1, MAX_FREQUENCY);
	else
		log_usage_error("-e: write an event's own rate as /period=N/ or /freq=N/");
	++*text;
}

static void apply_modifiers(struct perf_event *event, const char *letters)
{
	size_t length = strlen(event->name), room = sizeof(event->name) - length;

	if (strpbrk(letters, "uk")) {
		event->no_user = !strchr(letters, 'u');
		event->no_kernel = !strchr(letters, 'k');
	}
	event->most_precise |= strchr(letters, 'P') != NULL;
	for (const char *letter = letters; *letter; letter++) {
		if (*letter == 'p' && ++event->precise > MAX_PRECISE)
			log_usage_error("-e: the highest precision is :ppp");
	}
	if (event->no_kernel && perf_event_is_tracepoint(event) &&
	    !perf_event_is_system_call(event))
		log_usage_error("%s fires only in the kernel, so with :u it would count nothing",
				event->name);
	snprintf(event->name + length, room, ":%s", letters);
}

static void parse_modifiers(struct perf_event *first, size_t count, const char **text)
{
	autofree char *whole = take_until(text, ",{} ");
	const char *letters = whole + (*whole == ':');

	if (letters[strspn(letters, MODIFIERS)])
		log_usage_error(
			"-e: cannot use '%s'; the modifiers are :u for user mode, :k for the kernel, and :p, :pp, :ppp or :P for precision",
			whole);
	for (size_t i = 0; *letters && i < count; i++)
		apply_modifiers(&first[i], letters);
}

/* Consumes a generic event's name, or SYSTEM:NAME, which can match several tracepoints. */
static void parse_name(struct perf_events *found, const char **text)
{
	autofree char *name = take_until(text, ",{}:/ ");
	size_t length = **text == ':' ? strcspn(*text + 1, ",{}:/ ") : 0;
	autofree char *pattern = mem_format("%s%.*s", name, (int)length + 1, *text);

	if (!*name)
		log_usage_error(
			"-e: an event is missing; write them like cycles,{cpu-clock,faults}");
	*found = (struct perf_events){ .count = 1 };
	if (find_event(found->at, name))
		return;
	if (!length || strspn(*text + 1, MODIFIERS) == length)
		refuse_event(name);
	*text += 1 + length;
	tracepoints_match(found, pattern);
}

static void add_event(struct perf_events *events, const struct perf_event *event)
{
	if (events->count == MAX_PERF_EVENTS)
		log_usage_error("-e: at most %d events can be sampled at once", MAX_PERF_EVENTS);
	/* The kernel attaches a program to such a tracepoint only once. */
	array_for_each(other, events->at, events->count) {
		if (perf_event_is_system_call(event) && perf_event_is_system_call(other) &&
		    other->config == event->config)
			log_usage_error("-e: %s is listed twice", event->name);
	}
	events->at[events->count] = *event;
	events->at[events->count].leader = events->count;
	events->count++;
}

static void parse_event(struct perf_events *events, const char **text)
{
	struct perf_event rate = { 0 };
	struct perf_events found;

	parse_name(&found, text);
	if (**text == '/') {
		++*text;
		parse_rate(&rate, text);
	}
	parse_modifiers(found.at, found.count, text);
	array_for_each(event, found.at, found.count) {
		event->period = rate.period;
		event->frequency = rate.frequency;
		add_event(events, event);
	}
}

/* Skips spaces. Consumes `mark` and returns true if it comes next. */
static bool take(const char **text, char mark)
{
	bool found;

	*text += strspn(*text, " ");
	found = **text == mark;
	*text += found;
	*text += strspn(*text, " ");
	return found;
}

static void parse_group(struct perf_events *events, const char **text)
{
	size_t leader = events->count;

	do {
		parse_event(events, text);
	} while (take(text, ','));
	if (!take(text, '}'))
		log_usage_error("-e: a group lacks its }; write it like '{cycles,cache-misses}'");
	for (size_t i = leader; i < events->count; i++)
		events->at[i].leader = leader;
	parse_modifiers(&events->at[leader], events->count - leader, text);
}

void perf_events_parse(struct perf_events *events, const char *text)
{
	do {
		if (take(&text, '{'))
			parse_group(events, &text);
		else
			parse_event(events, &text);
	} while (take(&text, ','));
	if (*text)
		log_usage_error("-e: unexpected '%s'; separate the events with commas", text);
}
