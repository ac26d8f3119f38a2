#include "symbols/object.h"

#include "util/hash.h"

#include <stdio.h>
#include <unistd.h>

struct object_entry {
	UT_hash_handle hh;
	struct object object;
	char key[]; /* the id, then the path */
};

struct object *objects_get(struct objects *objects, enum object_kind kind, const char *path,
			   const struct file_id *id)
{
	size_t size = sizeof(*id) + strlen(path) + 1;
	struct object_entry *entry = mem_alloc(1, sizeof(*entry) + size), *known;

	memcpy(mempcpy(entry->key, id, sizeof(*id)), path, size - sizeof(*id));
	HASH_FIND(hh, objects->entries, entry->key, size, known);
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
}

static void entry_free(struct object_entry *entry)
{
	struct object *object = &entry->object;

	if (object->fd >= 0)
		close(object->fd);
	if (object->root_fd >= 0)
		close(object->root_fd);
	object_unload(object);
	free(object->debug_file);
	free(entry);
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
