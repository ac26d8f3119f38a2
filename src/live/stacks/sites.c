#include "live/stacks/sites.h"

/* Estimates of what the allocator and the hash tables add. */
#define OVERHEAD_BYTES 48
#define NAME_OVERHEAD_BYTES 96

static const char *pool_text(struct site_generation *generation, const char *text)
{
	if (text && !names_has(&generation->names, text))
		generation->bytes += strlen(text) + NAME_OVERHEAD_BYTES;
	return names_add(&generation->names, text);
}

static void add_frame(struct site_generation *generation, struct site *site,
		      struct site_frame frame)
{
	*array_push(site->frames, site->count) =
		(struct site_frame){ pool_text(generation, frame.name),
				     pool_text(generation, frame.object),
				     pool_text(generation, frame.line) };
	generation->bytes += 2 * sizeof(frame);
}

struct site *sites_get(struct sites *sites, uint64_t id)
{
	struct site *site = hash_find(sites->newer.sites, &id, sizeof(id));
	const struct site *old;

	if (site)
		return site;
	site = hash_get(sites->newer.sites, id, &id, sizeof(id));
	sites->newer.bytes += sizeof(*site) + OVERHEAD_BYTES;
	old = hash_find(sites->older.sites, &id, sizeof(id));
	if (old) {
		site->state = old->state;
		site->language = old->language;
		array_for_each(frame, old->frames, old->count)
			add_frame(&sites->newer, site, *frame);
	}
	return site;
}

struct site *sites_find(struct sites *sites, uint64_t id)
{
	return hash_find(sites->newer.sites, &id, sizeof(id))
		       ?: hash_find(sites->older.sites, &id, sizeof(id)) ? sites_get(sites, id)
									 : NULL;
}

void sites_name(struct sites *sites, uint64_t id, const char *language,
		const struct source_frames *frames)
{
	struct site *site = sites_get(sites, id);

	if (site->state == SITE_NAMED)
		return;
	site->state = frames ? SITE_NAMED : SITE_FAILED;
	site->language = language;
	for (size_t i = 0; frames && i < frames->count; i++)
		add_frame(&sites->newer, site,
			  (struct site_frame){ frames->at[i].name, frames->at[i].object,
					       frames->at[i].line });
}

static void site_free(struct site *site)
{
	free(site->frames);
	free(site);
}

static void generation_release(struct site_generation *generation)
{
	hash_free(generation->sites, site_free);
	names_free(&generation->names);
}

bool sites_age(struct sites *sites, size_t max_bytes)
{
	if (sites->newer.bytes <= max_bytes)
		return false;
	generation_release(&sites->older);
	*sites = (struct sites){ .older = sites->newer };
	return true;
}

void sites_release(struct sites *sites)
{
	generation_release(&sites->newer);
	generation_release(&sites->older);
}
