/* The unwind tables that are in the kernel, within a cap on their memory. For one thread. */
#pragma once

#include "live/loader/probes.h"
#include "shared/unwind_rules.h"

#define DEFAULT_UNWIND_MIB 128

struct stored_table;
struct stored_file;
struct refused_file;

struct table_store {
	const struct probes *probes;
	size_t max_bytes;
	size_t bytes;
	struct stored_table *tables;
	struct stored_file *files;
	struct refused_file *refused;
	_Atomic uint64_t refusals; /* for any thread to take */
};

/* What the kernel knows the file by. Returns false if it cannot be mapped. */
bool table_store_identify(const struct table_store *store, int fd, struct kw_file *file);

/* Builds the file's table, unless another with its build id has one. There may be no room. */
void table_store_add(struct table_store *store, int fd, const struct kw_file *file);

/* Returns when the kernel has all that were added. */
void table_store_join(struct table_store *store);
void table_store_release(struct table_store *store);
