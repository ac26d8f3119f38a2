#include "symbols/spaces.h"

#include "util/hash.h"
#include "util/text.h"

#include <fnmatch.h>

#define DELETED " (deleted)"
#define HUGE_PAGE_BYTES (2 << 20)

struct space_entry {
	UT_hash_handle hh;
	struct space space;
};

struct space *spaces_get(struct spaces *spaces, int pid)
{
	return &hash_get(spaces->entries, space.pid, &pid, sizeof(pid))->space;
}

void space_map(struct space *space, struct mapping mapping)
{
	struct mapping *all = mem_alloc(space->count + 2, sizeof(*all));
	size_t count = 0;

	for (size_t i = 0; i < space->count && space->mappings[i].start < mapping.start; i++) {
		all[count] = space->mappings[i];
		all[count++].end = MIN(space->mappings[i].end, mapping.start);
	}
	all[count++] = mapping;
	for (size_t i = 0; i < space->count; i++) {
		struct mapping rest = space->mappings[i];
		uint64_t covered = MAX(rest.start, mapping.end) - rest.start;

		rest.start += covered;
		rest.offset += covered;
		if (rest.start < rest.end)
			all[count++] = rest;
	}
	free(space->mappings);
	space->mappings = all;
	space->count = count;
}

/* Any other name is a file's, even a relative one, which some recorders write. */
static const char *const anonymous[] = { "",	       "\\[*",
					 "//anon*",    "anon_inode:*",
					 "/dev/zero*", "/anon_hugepage*",
					 "/SYSV*",     "*/libhugetlbfs.tmp*",
					 NULL };

static struct object *object_for(struct spaces *spaces, const struct mapping *mapping,
				 const char *name, const struct file_id *id)
{
	autofree char *path = mem_strdup(name);
	char *last_word = strrchr(path, ' ');

	/* A 32-bit process has a vDSO of its own kind. */
	if (strcmp(name, VDSO_OBJECT) == 0)
		return objects_get(&spaces->objects, OBJECT_VDSO,
				   mapping->start > UINT32_MAX ? name : "[vdso32]",
				   &(struct file_id){ 0 });
	if (text_matches_any(name, anonymous))
		return NULL;
	if (last_word && strcmp(last_word, DELETED) == 0)
		*last_word = '\0';
	return objects_get(&spaces->objects, OBJECT_FILE, path, id);
}

static bool replaces_code(const struct space *space, const struct mapping *added)
{
	array_for_each(old, space->mappings, space->count) {
		if (old->start < added->end && added->start < old->end &&
		    (old->object != added->object ||
		     (added->object && old->start - old->offset != added->start - added->offset)))
			return true;
	}
	return false;
}

/*
 * A program that wants its code on huge pages copies it to anonymous memory at the same address.
 * No record tells of an munmap(), so in a library's place it may also be a JIT's new memory.
 */
static bool is_copy_of_code(const struct space *space, const struct mapping *added)
{
	const struct mapping *old = added->object ? NULL : space_find(space, added->start);

	return old && old->object && old->object->kind == OBJECT_FILE && added->end <= old->end &&
	       (!strstr(basename(old->object->path), ".so") ||
		(added->start | added->end) % HUGE_PAGE_BYTES == 0);
}

/* If the copy was made before the records began, it lies right before the rest of the code. */
static void adopt_earlier_copy(const struct space *space, const struct mapping *added)
{
	struct mapping *copy = added->object ? space_find(space, added->start - 1) : NULL;

	if (copy && !copy->object && copy->end == added->start &&
	    added->offset >= copy->end - copy->start) {
		copy->object = added->object;
		copy->offset = added->offset - (copy->end - copy->start);
		copy->seen_ns = added->seen_ns;
		copy->looked_up = false;
	}
}

struct object *spaces_map(struct spaces *spaces, int pid, struct mapping mapping, const char *name,
			  const struct file_id *id)
{
	struct space *space = spaces_get(spaces, pid);

	mapping.object = object_for(spaces, &mapping, name, id);
	if (is_copy_of_code(space, &mapping))
		return NULL;
	spaces->replaced += replaces_code(space, &mapping);
	adopt_earlier_copy(space, &mapping);
	space_map(space, mapping);
	return mapping.object;
}

bool object_may_be_jit_memory(const struct object *object)
{
	static const char *const shared_memory[] = { "/memfd:*", "/dev/shm/*", "/run/shm/*",
						     "*/#[0-9]*", NULL };

	return object->kind == OBJECT_FILE && text_matches_any(object->path, shared_memory);
}

/* The newest mapping of a file whose name, without its directory, matches; or NULL. */
static const struct mapping *mapping_named(const struct space *space, const char *pattern)
{
	const struct mapping *found = NULL;

	array_for_each(mapping, space->mappings, space->count) {
		if (mapping->object &&
		    !fnmatch(pattern, basename(mapping->object->path), FNM_EXTMATCH) &&
		    (!found || mapping->seen_ns > found->seen_ns))
			found = mapping;
	}
	return found;
}

const char *space_jitdump(const struct space *space)
{
	const struct mapping *mapping = mapping_named(space, "jit-[0-9]*.dump");

	return mapping ? mapping->object->path : NULL;
}

static const char *runtime_of(const struct space *space)
{
	static const char *const files[][2] = {
		{ "java", "libjvm.so" },
		{ "dotnet", "libcoreclr.so" },
		{ "node", "@(node|nodejs|libnode.so*)" },
		{ "erlang", "beam.smp" },
		{ "wasmtime", "?(lib)wasmtime*" },
		{ "ruby", "?(lib)ruby*" },
		{ "php", "?(lib)php*" },
		{ "postgres", "postgres" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (mapping_named(space, files[i][1]))
			return files[i][0];
	}
	return NULL;
}

struct object *spaces_jit(struct spaces *spaces, struct space *space, uint64_t start_ns)
{
	autofree char *path = NULL;

	if (space->jit && !space->jit->use.is_retired)
		return space->jit;
	path = mem_format("/tmp/perf-%d.map", space->pid);
	space->jit = objects_get(&spaces->objects, OBJECT_JIT, path,
				 &(struct file_id){ .inode = space->pid, .generation = start_ns });
	space->jit->runtime = runtime_of(space);
	return space->jit;
}

void space_clear(struct space *space)
{
	free(space->mappings);
	*space = (struct space){ .pid = space->pid, .parent = space->parent };
}

void spaces_fork(struct spaces *spaces, int parent, int child)
{
	const struct space *from = spaces_get(spaces, parent);
	struct space *to = spaces_get(spaces, child);

	space_clear(to);
	to->parent = parent;
	to->denied = from->denied;
	to->count = from->count;
	to->mappings = mem_dup(from->mappings, from->count * sizeof(*to->mappings));
}

static int compare_address(const void *address, const void *element)
{
	const struct mapping *mapping = element;
	uint64_t at = *(const uint64_t *)address;

	return (at >= mapping->end) - (at < mapping->start);
}

struct mapping *space_find(const struct space *space, uint64_t address)
{
	if (!space->count)
		return NULL;
	return bsearch(&address, space->mappings, space->count, sizeof(*space->mappings),
		       compare_address);
}

static void entry_free(struct space_entry *entry)
{
	free(entry->space.mappings);
	free(entry);
}

void spaces_sweep(struct spaces *spaces, bool (*is_gone)(int pid), bool check_all)
{
	hash_for_each(entry, spaces->entries) {
		if (entry->space.gone)
			hash_delete(spaces->entries, entry, entry_free);
		else if (entry->space.leader_exited || (check_all && entry->space.pid > 0))
			entry->space.gone = is_gone(entry->space.pid);
	}
}

void spaces_evict_objects(struct spaces *spaces, uint64_t used_before_ns)
{
	hash_for_each(entry, spaces->entries) {
		array_for_each(mapping, entry->space.mappings, entry->space.count) {
			if (mapping->object)
				mapping->object->use.is_mapped = true;
		}
		if (entry->space.jit)
			entry->space.jit->use.is_mapped = true;
	}
	objects_evict(&spaces->objects, used_before_ns);
}

void spaces_drop(struct spaces *spaces, int pid)
{
	struct space_entry *entry = hash_find(spaces->entries, &pid, sizeof(pid));

	if (entry)
		hash_delete(spaces->entries, entry, entry_free);
}

void spaces_release(struct spaces *spaces)
{
	hash_free(spaces->entries, entry_free);
	objects_release(&spaces->objects);
}
