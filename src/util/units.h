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

/* The wall clock in UTC, as "2026-01-31T12:00:00.000Z". */
struct short_text date_text(uint64_t wall_ns);

/* The wall clock in the local zone, as "13:00:00.000+01:00", which --time accepts. */
struct short_text time_of_day_text(uint64_t wall_ns);

/* Like time_of_day_text(), with the date in front or in whole seconds. */
struct short_text local_date_text(uint64_t wall_ns);
struct short_text coarse_time_of_day_text(uint64_t wall_ns);

/* These two have microseconds. */
struct short_text fine_date_text(uint64_t wall_ns);
struct short_text fine_time_of_day_text(uint64_t wall_ns);

/* 0 if the whole is 0. */
double percent_of(uint64_t part, uint64_t whole);

const char *plural(uint64_t count);
