/*
 * Takes files through the steps from a request to a table in the kernel. Each step that reads the
 * file is a job, so a file that hangs delays no other. Not thread-safe.
 *
 * A walk that has a table counts as final, so the kernel learns of a runtime first.
 */
#pragma once

#include "live/stacks/runtime_store.h"
#include "live/stacks/table_store.h"
#include "symbols/proc_files.h"

struct table_loader {
	struct table_store store;
	struct runtime_store runtimes;
	struct table_load *loads;
};

/*
 * Each starts opening a file: one that a process maps, one at a path, or the vDSO. `request` may be
 * NULL; otherwise the file must be the one that it asks for.
 */
void table_loader_add_mapped(struct table_loader *loader, const struct space *space,
			     const struct mapping *mapping, const struct kw_table_request *request);
void table_loader_add_path(struct table_loader *loader, const char *path);
void table_loader_add_vdso(struct table_loader *loader);

/* For memory with no file to read. */
void table_loader_add_empty(struct table_loader *loader, const struct kw_file *file);

/*
 * Takes each file as far as it goes, waiting at most `patience_ns` to open or close it. Returns
 * whether some are unfinished. `failed` is called for a request whose file could not be opened.
 */
bool table_loader_run(struct table_loader *loader, uint64_t patience_ns,
		      void (*failed)(const struct kw_table_request *, void *), void *context);
void table_loader_release(struct table_loader *loader);
