/* The unwind tables that are in the kernel, within a memory limit. Not thread-safe. */
#pragma once

#include "live/loader/probes.h"
#include "symbols/unwind/table.h"

#define DEFAULT_UNWIND_MIB 128

struct table_store {
	const struct probes *probes;
	size_t max_bytes;
	size_t bytes;
	struct stored_table *tables;
	struct stored_file *files;
	struct refused_file *refused;
	_Atomic uint64_t refusals; /* files that found no room; any thread may read it */
};

/* Gets the key under which a walk looks the file up. Returns false if mmap() fails. */
bool table_store_identify(const struct table_store *store, int fd, struct kw_file *file);

/*
 * Whether the file's table must be built. If not, the file has one, or now shares one with the same
 * build id, or a refusal has been counted.
 */
bool table_store_lacks(struct table_store *store, const struct kw_file *file, const char *build_id);

/* Copies the table into the kernel, or counts a refusal. */
void table_store_add(struct table_store *store, const struct kw_file *file, const char *build_id,
		     struct unwind_table built);

/* Waits for the threads that publish the tables. */
void table_store_join(struct table_store *store);
void table_store_release(struct table_store *store);

/*
 * Keeps all tables from being evicted while a sleepable program runs. Older kernels free a table
 * without waiting for such programs.
 */
void table_store_pin(bool pinned);
