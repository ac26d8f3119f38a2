/* Clocks, and times and counts as people write and read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* Returned by value, so that it can be used inside a call: printf("%s", time_text(ns).text). */
struct short_text {
	char text[64];
};

/* CLOCK_MONOTONIC matches BPF's clock once clock_set_offset() has our time namespace's offset. */
uint64_t clock_ns(clockid_t clock);
void clock_set_offset(int64_t ns);
int64_t clock_offset(void);

struct timespec timespec_from_ns(uint64_t ns);

/* "5", "1.5s", "200ms", "90 sec", "2m". A bare number is seconds. Returns 0, -EINVAL or -ERANGE. */
int time_parse(const char *text, uint64_t *ns);

/* Three figures and a unit: "410 us", "1.20 s". */
struct short_text time_text(uint64_t ns);

/* "25,582" */
struct short_text count_text(uint64_t count);

/* A source that has no wall clock gives its monotonic one instead, which prints as seconds. */
bool wall_is_known(uint64_t wall_ns);

/* Whether a change in the offset between the two clocks is too large to be reading jitter. */
bool is_clock_step(int64_t ns);

enum wall_style {
	WALL_TIME = 0,	    /* in the local zone, as "13:00:00.000+01:00" */
	WALL_DATE = 1 << 0, /* with the date in front */
	WALL_UTC = 1 << 1,
	WALL_SECONDS = 1 << 2, /* these two replace the milliseconds */
	WALL_MICROSECONDS = 1 << 3,
};

/* `style` is a mask of those. --time accepts every form. */
struct short_text wall_text(uint64_t wall_ns, unsigned int style);

/* 0 if the whole is 0. */
double percent_of(uint64_t part, uint64_t whole);

const char *plural(uint64_t count);
