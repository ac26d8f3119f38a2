#include "util/names.h"

#include "util/hash.h"

struct name_entry {
	UT_hash_handle hh;
	char text[];
};

const char *names_add(struct names *pool, const char *text)
{
	struct name_entry *entry;
	size_t length;

	if (!text)
		return NULL;
	length = strlen(text);
	HASH_FIND(hh, pool->entries, text, length, entry);
	if (!entry) {
		entry = mem_alloc(1, sizeof(*entry) + length + 1);
		memcpy(entry->text, text, length + 1);
		HASH_ADD_KEYPTR(hh, pool->entries, entry->text, length, entry);
	}
	return entry->text;
}

void names_free(struct names *pool)
{
	hash_free(pool->entries, free);
}
