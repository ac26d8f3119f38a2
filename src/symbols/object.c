#include "symbols/object.h"

#include "symbols/jit/jit.h"
#include "symbols/query.h"
#include "util/budget.h"
#include "util/cleanup.h"
#include "util/hash.h"
#include "util/units.h"

#include <stdio.h>
#include <utlist.h>

struct object_entry {
	UT_hash_handle hh;
	struct object object;
	char key[]; /* the id, then the path */
};

#define CACHE_SHARES 2
#define LAST_WAIT_NS (10 * NS_PER_MS)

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

static struct object_entry *entry_of(const struct object *object)
{
	return (void *)((char *)object - offsetof(struct object_entry, object));
}

void objects_retire(struct objects *objects, struct object *object)
{
	struct object_entry *entry = entry_of(object);
	struct file_id id = object->id;
	size_t size = entry->hh.keylen;

	object->use.is_retired = true;
	id.retirement = ++objects->retirements;
	HASH_DEL(objects->entries, entry);
	memcpy(entry->key, &id, sizeof(id));
	HASH_ADD_KEYPTR(hh, objects->entries, entry->key, size, entry);
}

struct object *objects_next(const struct objects *objects, const struct object *object)
{
	struct object_entry *entry = object ? entry_of(object)->hh.next : objects->entries;

	return entry ? &entry->object : NULL;
}

uint64_t object_address(const struct object *object, uint64_t offset)
{
	array_for_each(segment, object->segments, object->nr_segments) {
		if (offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	}
	return UINT64_MAX;
}

void object_unload(struct object *object)
{
	symtab_release(&object->symbols);
	free(object->functions);
	object->functions = NULL;
	object->nr_functions = 0;
	free(object->segments);
	object->segments = NULL;
	object->nr_segments = 0;
	object->loaded = false;
}

/* With the lock held. */
static void leave_cache(struct object *object)
{
	if (object->cached_bytes)
		DL_DELETE(cache.objects, object);
	cache.bytes -= object->cached_bytes;
	object->cached_bytes = 0;
}

void object_begin_reading(struct object *object)
{
	guard(&cache.lock);
	leave_cache(object);
}

void object_end_reading(struct object *object)
{
	guard(&cache.lock);
	object->cached_bytes = object->symbols.count * sizeof(struct symbol) +
			       object->symbols.text_size +
			       object->nr_functions * sizeof(*object->functions);
	cache.bytes += object->cached_bytes;
	if (object->cached_bytes)
		DL_APPEND(cache.objects, object);
	while (cache.objects && cache.bytes / CACHE_SHARES > budget_share()) {
		struct object *oldest = cache.objects;

		leave_cache(oldest);
		object_unload(oldest);
	}
}

void object_close(struct object *object)
{
	fd_close_at(&(int){ atomic_exchange(&object->fd, -1) });
	fd_close_at(&(int){ fd_take(&object->root_fd) });
	object_begin_reading(object);
	object_unload(object);
	jit_free(object->jit);
	object->jit = NULL;
}

static void entry_free(struct object_entry *entry)
{
	struct object *object = &entry->object;

	/* A job may never end, so its object is leaked. */
	if (!job_wait(&object->job, LAST_WAIT_NS))
		return;
	object_close(object);
	array_for_each(answer, object->answers, object->nr_answers)
		query_release(answer);
	free(object->answers);
	free(object->use.offsets);
	free(object->debug_file);
	free(entry);
}

static bool is_needed(const struct object *object, uint64_t used_before_ns)
{
	const struct object_use *use = &object->use;

	return use->is_mapped || use->used_ns >= used_before_ns ||
	       (use->opened_ns && !use->is_released) || job_is_busy(&object->job);
}

void objects_evict(struct objects *objects, uint64_t used_before_ns)
{
	hash_for_each(entry, objects->entries) {
		if (is_needed(&entry->object, used_before_ns)) {
			entry->object.use.is_mapped = false;
			continue;
		}
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow uthash */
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
