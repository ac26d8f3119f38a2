/* The keys of a sleep: its kind, its system call, and who ended it. */
#pragma once

#include "model/task.h"
#include "shared/classes.h"

#include <stddef.h>

/* X(NAME, name in every output). */
#define SLEEP_KINDS(X)                                                                             \
	X(LOCK, "lock")                                                                            \
	X(DISK, "disk")                                                                            \
	X(NETWORK, "network")                                                                      \
	X(PIPE, "pipe")                                                                            \
	X(TIMER, "timer")                                                                          \
	X(CHILD, "child")                                                                          \
	X(FAULT, "fault")                                                                          \
	X(MEMORY, "memory")                                                                        \
	X(STOPPED, "stopped")                                                                      \
	X(OTHER, "other")

enum sleep_kind {
	SLEEP_NONE, /* the row is not of sleeps */
#define X(NAME, name) SLEEP_##NAME,
	SLEEP_KINDS(X)
#undef X
};

/* What the kernel's state says a sleep was on, beyond its kind and its call. */
enum sleep_resource {
	RESOURCE_NONE,
	RESOURCE_MUTEX, /* a futex that is known to be one, or a runtime's lock */
	RESOURCE_KERNEL_LOCK,
	RESOURCE_SERVER_SOCKET, /* an accepted connection, or a datagram socket with no peer */
	RESOURCE_UNIX_CLIENT,
	RESOURCES,
};

/* The table that has the row owns the strings. Each may be NULL. */
struct sleep {
	const char *call;
	const char *waker;
	const char *waker_process;
	int waker_tid;
	int waker_pid;
	uint8_t kind;
	uint8_t resource;
	uint8_t waker_class; /* CLASS_NONE while the sleep is open */
	bool idle;	     /* the task was waiting for work */

	/* Either makes the row the part of one sleep that lies in the window. */
	bool open;	/* it outlasts the window */
	bool continued; /* it began before the window */
};

#define NO_SLEEP ((struct sleep){ .waker_tid = NO_ID, .waker_pid = NO_ID })

/* In the order of enum task_state. Ends in NULL. */
extern const char *const state_names[];

/* Returns STATES for an unknown name. */
enum task_state state_named(const char *name, size_t length);

/* NULL for SLEEP_NONE. */
const char *sleep_kind_name(enum sleep_kind kind);

/* A kind that a later version added reads as SLEEP_OTHER. */
enum sleep_kind sleep_kind_named(const char *name, size_t length);

/* NULL for RESOURCE_NONE, which is also what an unknown name gives. */
const char *sleep_resource_name(enum sleep_resource resource);
enum sleep_resource sleep_resource_named(const char *name, size_t length);

int sleep_compare(const struct sleep *a, const struct sleep *b);
void sleep_pool_strings(struct sleep *sleep, struct names *names);

/* Leaves the waker only its name, and the sleep no link to the windows beside it. */
void sleep_forget_ids(struct sleep *sleep);

/* "worker:4712", "NET_RX (softirq)" or "(still asleep)". Not escaped; the caller frees it. */
char *sleep_waker_text(const struct sleep *sleep);
