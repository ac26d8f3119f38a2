/* What the kernel side remembers for the runtimes. It defines the rest of shared/runtime_walk.h. */
#pragma once

#include "stacks/step.h"

KW_ARRAY(sent_sites, struct kw_sent_sites, BPF_F_MMAPABLE)
KW_ARRAY(runtime_cache, struct kw_cache_entry, 0)

static __always_inline bool lines_are_wanted(void)
{
	return config.runtime_lines;
}

static __always_inline __u64 cache_get(__u64 key)
{
	const struct kw_cache_entry *entry = runtime_cache_at(key % KW_RUNTIME_CACHE);
	__u64 value = entry ? kw_once(entry->value) : 0;

	return entry && (kw_once(entry->check) ^ value) == key ? value : 0;
}

static __always_inline void cache_put(__u64 key, __u64 value)
{
	struct kw_cache_entry *entry = runtime_cache_at(key % KW_RUNTIME_CACHE);

	if (entry)
		*entry = (struct kw_cache_entry){ key ^ value, value };
}

static __always_inline struct kw_sent_sites *sent_sites_of(__u64 id)
{
	return sent_sites_at(id % KW_SENT_SETS);
}

/* A yes must still hold when it is asked again, even if the id has just dropped out. */
static __always_inline bool site_was_sent(struct kw_runtime_walk *walk)
{
	const struct kw_sent_sites *sent = sent_sites_of(walk->site.id);

	for (int way = 0; walk->sent_id != walk->site.id; way++) {
		if (!sent || way == KW_SENT_WAYS)
			return false;
		if (sent->ids[way] == walk->site.id)
			walk->sent_id = walk->site.id;
	}
	return true;
}

/* The oldest id drops out. A race can lose an id too, which is then only sent again. */
static __always_inline void site_mark_sent(__u64 id)
{
	struct kw_sent_sites *sent = sent_sites_of(id);

	if (!sent)
		return;
	for (int way = KW_SENT_WAYS - 1; way; way--)
		kw_once(sent->ids[way]) = sent->ids[way - 1];
	sent->ids[0] = id;
}
