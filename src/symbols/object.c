#include "symbols/object.h"

#include "util/budget.h"
#include "util/cleanup.h"
#include "util/hash.h"

#include <stdio.h>
#include <utlist.h>

struct object_entry {
	UT_hash_handle hh;
	struct object object;
	char key[]; /* the id, then the path */
};

#define CACHE_SHARES 2

/* The symbol cache, shared by all sets of objects. */
static struct {
	pthread_mutex_t lock;
	struct object *objects;
	size_t bytes;
} cache = { .lock = PTHREAD_MUTEX_INITIALIZER };

struct object *objects_get(struct objects *objects, enum object_kind kind, const char *path,
			   const struct file_id *id)
{
	size_t size = sizeof(*id) + strlen(path) + 1;
	struct object_entry *entry = mem_alloc(1, sizeof(*entry) + size), *known;

	memcpy(mempcpy(entry->key, id, sizeof(*id)), path, size - sizeof(*id));
	known = hash_find(objects->entries, entry->key, size);
	if (known) {
		free(entry);
		return &known->object;
	}
	entry->object = (struct object){
		.kind = kind, .path = entry->key + sizeof(*id), .id = *id, .fd = -1, .root_fd = -1
	};
	HASH_ADD_KEYPTR(hh, objects->entries, entry->key, size, entry);
	return &entry->object;
}

void object_unload(struct object *object)
{
	symtab_release(&object->symbols);
	free(object->segments);
	object->segments = NULL;
	object->nr_segments = 0;
	object->loaded = false;
	object->loaded_bytes = 0;
}

/* With the lock held. */
static void leave_cache(struct object *object)
{
	if (object->cached_bytes)
		DL_DELETE(cache.objects, object);
	cache.bytes -= object->cached_bytes;
	object->cached_bytes = 0;
}

bool object_begin_reading(struct object *object)
{
	guard(&cache.lock);
	if (object->is_being_read)
		return false;
	object->is_being_read = true;
	leave_cache(object);
	return true;
}

void object_end_reading(struct object *object)
{
	guard(&cache.lock);
	object->is_being_read = false;
	object->cached_bytes =
		object->symbols.count * sizeof(struct symbol) + object->symbols.text_size;
	cache.bytes += object->cached_bytes;
	if (object->cached_bytes)
		DL_APPEND(cache.objects, object);
	while (cache.objects && cache.bytes / CACHE_SHARES > budget_share()) {
		struct object *oldest = cache.objects;

		leave_cache(oldest);
		object_unload(oldest);
	}
}

static void entry_free(struct object_entry *entry)
{
	struct object *object = &entry->object;

	/* An abandoned thread is still using the object, so leak it. */
	if (!object_begin_reading(object))
		return;
	if (object->fd >= 0)
		close(object->fd);
	fd_close_at(&object->root_fd);
	object_unload(object);
	free(object->debug_file);
	free(entry);
}

void objects_evict(struct objects *objects, uint64_t used_before_ns)
{
	hash_for_each(entry, objects->entries) {
		if (entry->object.is_mapped || entry->object.used_ns >= used_before_ns)
			entry->object.is_mapped = false;
		else
			hash_delete(objects->entries, entry, entry_free);
	}
}

void objects_release(struct objects *objects)
{
	hash_free(objects->entries, entry_free);
}

void build_id_format(char *text, const void *bytes, size_t size)
{
	*text = '\0';
	for (size_t i = 0; i < MIN(size, BUILD_ID_BYTES); i++)
		sprintf(text + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
}
