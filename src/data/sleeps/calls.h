/* What each system call sleeps for, by its name. A name may be NULL, or unknown. */
#pragma once

#include "shared/sleep_facts.h"

#include <stdbool.h>

enum call_purpose {
	FOR_ANYTHING,
	FOR_LOCK,
	FOR_FUTEX,
	FOR_DISK,
	FOR_COMPLETIONS, /* of asynchronous disk I/O */
	FOR_DATA,
	FOR_MESSAGE,
	FOR_CLIENT,
	FOR_EVENTS,
	FOR_SIGNAL,
	FOR_TIME,
	FOR_CHILD,
};

enum call_purpose call_purpose(const char *name);

/* A mask of enum call_trait. */
unsigned int call_traits(const char *name);

/* Whether the call takes the next bytes of a stream, or the next datagram. */
bool call_is_read(const char *name);

/* Whether the call waits for any of several descriptors. */
static inline bool call_is_poll(const char *name)
{
	return call_purpose(name) == FOR_EVENTS;
}

static inline bool call_is_futex(const char *name)
{
	return call_purpose(name) == FOR_FUTEX;
}
