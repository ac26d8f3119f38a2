#include "symbols/records.h"

#include "util/mem.h"

#include <stddef.h>
#include <string.h>

struct mmap2_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t build_id_size, reserved[3];
			uint8_t build_id[BUILD_ID_BYTES];
		};
	};
	uint32_t protection, flags;
	char name[];
};

/* A fork or an exit. A comm record starts with the same `pid`. */
struct task_record {
	struct perf_event_header header;
	int32_t pid, parent, tid, parent_tid;
};

struct ksymbol_record {
	struct perf_event_header header;
	uint64_t start;
	uint32_t length;
	uint16_t type, flags;
	char name[];
};

struct mapping_record record_mapping(const struct perf_event_header *header, uint64_t time_ns)
{
	const struct mmap2_record *record = (const void *)header;
	struct mapping_record result = { .pid = record->pid,
					 .mapping = { .start = record->start,
						      .end = record->start + record->length,
						      .offset = record->offset,
						      .seen_ns = time_ns },
					 .name = record->name };

	if (header->type == PERF_RECORD_MMAP) {
		result.name = (const char *)record + offsetof(struct mmap2_record, major);
	} else if (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		build_id_format(result.id.build_id, record->build_id, record->build_id_size);
	} else {
		result.id.device = (uint64_t)record->major << 32 | record->minor;
		result.id.inode = record->inode;
		result.id.generation = record->generation;
	}
	return result;
}

static void apply_task(struct spaces *spaces, const struct task_record *record)
{
	if (record->pid != record->tid || record->pid <= 0)
		return;
	if (record->header.type == PERF_RECORD_FORK)
		spaces_fork(spaces, record->parent, record->pid);
	else
		spaces_get(spaces, record->pid)->leader_exited = true;
}

static void map_program(struct spaces *spaces, const struct ksymbol_record *record)
{
	struct mapping mapping = { .start = record->start, .end = record->start + record->length };

	mapping.object =
		objects_get(&spaces->objects, OBJECT_PROGRAM, record->name, &(struct file_id){ 0 });
	if (mapping.start < mapping.end)
		space_map(spaces_get(spaces, KERNEL_PID), mapping);
}

/* Matches by name: live, the next program at this address may have been mapped already. */
static void unmap_program(struct spaces *spaces, const struct ksymbol_record *record)
{
	const struct space *space = spaces_get(spaces, KERNEL_PID);

	array_for_each(mapping, space->mappings, space->count) {
		if (mapping->start - record->start < record->length && mapping->object &&
		    strcmp(mapping->object->path, record->name) == 0)
			mapping->object = NULL;
	}
}

bool record_is_unloading(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_KSYMBOL &&
	       ((const struct ksymbol_record *)record)->flags &
		       PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
}

void record_apply(struct spaces *spaces, const struct perf_event_header *record, uint64_t time_ns)
{
	const void *body = record;

	if (record->type == PERF_RECORD_MMAP2) {
		struct mapping_record mapped = record_mapping(record, time_ns);

		spaces_map(spaces, mapped.pid, mapped.mapping, mapped.name, &mapped.id);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		space_clear(spaces_get(spaces, ((const struct task_record *)body)->pid));
	} else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		apply_task(spaces, body);
	} else if (record_is_unloading(record)) {
		unmap_program(spaces, body);
	} else if (record->type == PERF_RECORD_KSYMBOL) {
		map_program(spaces, body);
	}
}

void record_look_ahead(struct spaces *spaces, const struct perf_event_header *record)
{
	const struct ksymbol_record *program = (const void *)record;

	if (record_is_unloading(record) &&
	    !space_find(spaces_get(spaces, KERNEL_PID), program->start))
		map_program(spaces, program);
}
