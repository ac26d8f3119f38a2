/*
 * The frames of each site that has been named, within a memory limit. Not thread-safe.
 *
 * There are two generations. When the newer is full, the older is dropped, and the caller makes the
 * kernel send every site again. A site that is still in use then moves to the new generation.
 */
#pragma once

#include "runtimes/runtime.h"
#include "util/hash.h"
#include "util/names.h"

enum site_state {
	SITE_PENDING,
	SITE_NAMED,
	SITE_FAILED,
};

struct site_frame {
	const char *name;
	const char *object;
	const char *line;
};

struct site {
	UT_hash_handle hh;
	uint64_t id;
	enum site_state state;
	const char *language;
	struct site_frame *frames;
	size_t count;
};

struct site_generation {
	struct site *sites;
	struct names names;
	size_t bytes;
};

struct sites {
	struct site_generation newer;
	struct site_generation older;
};

/* Or NULL. The site and its strings last until the next but one sites_age(). */
struct site *sites_find(struct sites *sites, uint64_t id);

/* Finds the site, or adds it as pending. */
struct site *sites_get(struct sites *sites, uint64_t id);

/* Copies the frames, which are NULL if they could not be read. */
void sites_name(struct sites *sites, uint64_t id, const char *language,
		const struct source_frames *frames);

/* Starts a generation if the newer one has over `max_bytes`. Returns whether it did. */
bool sites_age(struct sites *sites, size_t max_bytes);
void sites_release(struct sites *sites);
