#include "cmd/options/tracepoints.h"

#include "system/tracefs.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/text.h"

#include <fnmatch.h>
#include <linux/perf_event.h>

#define GLOB_CHARACTERS "*?["

static const char *without_system(const char *name)
{
	return strchr(name, ':') + 1;
}

/* The right name in the wrong system is nearer than any misspelling. */
static size_t distance(const char *typed, const char *known)
{
	return strcmp(without_system(typed), without_system(known)) == 0
		       ? 0
		       : text_distance(typed, known);
}

static const char *nearest(const struct tracefs *tracefs, const char *typed)
{
	const char *best = NULL;
	size_t least = SIZE_MAX;

	for (size_t i = 0; i < tracefs->count; i++) {
		size_t edits = distance(typed, tracefs->names[i]);

		if (edits < least) {
			least = edits;
			best = tracefs->names[i];
		}
	}
	return best;
}

static struct perf_event *add(struct perf_events *found, const char *name)
{
	struct perf_event *event = &found->at[found->count++];

	if (strlen(name) >= sizeof(event->name))
		log_usage_error("-e: the name %s has over %zu characters", name,
				sizeof(event->name) - 1);
	*event = (struct perf_event){ .type = PERF_TYPE_TRACEPOINT };
	snprintf(event->name, sizeof(event->name), "%s", name);
	return event;
}

static void add_listed(struct perf_events *found, const struct tracefs *tracefs, const char *name)
{
	struct tracefs_event described = tracefs_describe(tracefs, name);

	if (described.is_probe)
		log_usage_error(
			"%s is a kprobe or a uprobe, and kwork samples only the kernel's own tracepoints; use `perf record -e %s'",
			name, name);
	add(found, name)->config = described.id;
}

/* The kernel attaches to most tracepoints by name, and will refuse a wrong one then. */
static void add_unlisted(struct perf_events *found, const char *name)
{
	if (perf_event_is_system_call(add(found, name)) || strpbrk(name, GLOB_CHARACTERS)) {
		log_error(
			"cannot read tracefs, which %s needs; run as root, or mount it at /sys/kernel/tracing where you can read it",
			name);
		exit(EXIT_FAILURE);
	}
}

void tracepoints_match(struct perf_events *found, const char *pattern)
{
	scoped_tracefs tracefs = tracefs_open();
	size_t matches = 0;

	found->count = 0;
	for (size_t i = 0; i < tracefs.count; i++) {
		if (!fnmatch(pattern, tracefs.names[i], 0) && ++matches <= MAX_PERF_EVENTS)
			add_listed(found, &tracefs, tracefs.names[i]);
	}
	if (!tracefs.count)
		add_unlisted(found, pattern);
	else if (!matches)
		log_usage_error("unknown tracepoint '%s'; the nearest is %s", pattern,
				nearest(&tracefs, pattern));
	else if (matches > MAX_PERF_EVENTS)
		log_usage_error(
			"'%s' matches %zu tracepoints, and at most %d events can be sampled at once; narrow it, or name some, such as %s",
			pattern, matches, MAX_PERF_EVENTS, found->at->name);
}

char *tracepoints_qualify(const char *name)
{
	scoped_tracefs tracefs = tracefs_open();

	for (size_t i = 0; i < tracefs.count; i++) {
		if (strcmp(without_system(tracefs.names[i]), name) == 0)
			return mem_strdup(tracefs.names[i]);
	}
	return NULL;
}
