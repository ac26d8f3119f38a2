#include "live/stacks/table_loader.h"

#include "symbols/elf_file.h"
#include "util/cleanup.h"
#include "util/mem.h"
#include "util/opener.h"
#include "util/units.h"
#include "util/watchdog.h"

#include <utlist.h>

#define WAIT_STEP_NS (100 * NS_PER_MS)

enum step {
	STEP_OPEN,
	STEP_DETECT,
	STEP_BUILD,
	STEP_CLOSE,
};

struct table_load {
	struct table_load *prev, *next;
	struct job job;
	enum step step; /* that the job is taking, or has taken */
	bool was_late;	/* nothing waits for this step again */
	bool is_requested;
	struct kw_table_request request;

	char *path;		   /* NULL for the vDSO */
	struct file_search search; /* with no pid, for a path of our own */
	uint64_t device;
	uint64_t offset; /* of the mapping */

	int fd;
	char build_id[BUILD_ID_SIZE];
	struct kw_file file;
	struct detection detection;
	struct unwind_table table;
};

static void run_open(void *argument)
{
	struct table_load *load = argument;

	if (load->search.pid)
		load->fd = proc_find_file(&load->search).fd;
	else
		load->fd = load->path ? opener_open(NULL, load->path, &(struct stat){ 0 })
				      : proc_open_vdso();
	elf_build_id(load->fd, load->build_id);
}

static void run_detect(void *argument)
{
	struct table_load *load = argument;

	load->detection =
		runtime_detect(load->fd, (struct loaded_code){ load->search.pid, load->search.start,
							       load->offset });
}

static void run_build(void *argument)
{
	struct table_load *load = argument;

	load->table = unwind_table_build(load->fd);
}

static void run_close(void *argument)
{
	fd_close_at(&((struct table_load *)argument)->fd);
}

static void start_step(struct table_load *load, enum step step)
{
	static void (*const runs[])(void *) = { run_open, run_detect, run_build, run_close };

	load->step = step;
	load->was_late = false;
	job_start(&load->job, runs[step], load, JOB_URGENT);
}

static void add(struct table_loader *loader, struct table_load *load)
{
	DL_APPEND(loader->loads, load);
	start_step(load, STEP_OPEN);
}

/* The kernel repeats its request every second. */
static bool is_pointless(const struct table_loader *loader, uint64_t device, uint64_t inode)
{
	size_t stalled = 0;

	for (const struct table_load *load = loader->loads; load; load = load->next) {
		if (!load->was_late || load->device != device)
			continue;
		if (load->search.inode == inode)
			return true;
		stalled += job_is_stalled(&load->job);
	}
	return stalled >= MAX_STALLED_FILES;
}

void table_loader_add_mapped(struct table_loader *loader, const struct space *space,
			     const struct mapping *mapping, const struct kw_table_request *request)
{
	const struct object *object = mapping->object;
	struct table_load *load;

	if (is_pointless(loader, object->id.device, object->id.inode))
		return;
	load = mem_new(struct table_load, .is_requested = request, .path = mem_strdup(object->path),
		       .search = proc_search_for(space, mapping), .device = object->id.device,
		       .offset = mapping->offset);
	load->search.path = load->path;
	if (request)
		load->request = *request;
	add(loader, load);
}

void table_loader_add_path(struct table_loader *loader, const char *path)
{
	add(loader, mem_new(struct table_load, .path = mem_strdup(path)));
}

void table_loader_add_vdso(struct table_loader *loader)
{
	add(loader, mem_new(struct table_load, .path = NULL));
}

void table_loader_add_empty(struct table_loader *loader, const struct kw_file *file)
{
	struct unwind_table empty = unwind_table_build(-1);

	runtime_store_add(&loader->runtimes, file,
			  &(struct detection){ .verdict = VERDICT_ABSENT });
	if (loader->store.probes->config.unwind)
		table_store_add(&loader->store, file, "", empty);
	free(empty.words);
}

/* Whether the file is open, and is the one that was asked for. The vDSO's key is all zeros. */
static bool identify(const struct table_loader *loader, struct table_load *load)
{
	if (load->fd < 0 || !load->path)
		return load->fd >= 0;
	return table_store_identify(&loader->store, load->fd, &load->file) &&
	       (!load->is_requested ||
		memcmp(&load->file, &load->request.file, sizeof(load->file)) == 0);
}

static bool has_ended(struct table_load *load, uint64_t patience_ns)
{
	for (uint64_t waited = 0; !load->was_late; waited += WAIT_STEP_NS) {
		if (job_wait(&load->job, MIN(patience_ns - waited, WAIT_STEP_NS)))
			return true;
		load->was_late = patience_ns - waited <= WAIT_STEP_NS ||
				 job_is_stalled(&load->job) || watchdog_signal();
	}
	return !job_is_busy(&load->job);
}

static void remove_load(struct table_loader *loader, struct table_load *load)
{
	DL_DELETE(loader->loads, load);
	free(load->table.words);
	free(load->path);
	free(load);
}

/* What to do with the right file, once it is open. */
static enum step next_step(struct table_loader *loader, const struct table_load *load)
{
	if (load->step == STEP_OPEN && runtime_store_lacks(&loader->runtimes, &load->file))
		return STEP_DETECT;
	return loader->store.probes->config.unwind &&
			       table_store_lacks(&loader->store, &load->file, load->build_id)
		       ? STEP_BUILD
		       : STEP_CLOSE;
}

/* Takes the result of opening or detecting. Returns false if the file is of no use yet. */
static bool take_result(struct table_loader *loader, struct table_load *load)
{
	if (load->step == STEP_OPEN)
		return identify(loader, load);
	if (load->detection.verdict == VERDICT_LATER)
		return false;
	runtime_store_add(&loader->runtimes, &load->file, &load->detection);
	return true;
}

bool table_loader_run(struct table_loader *loader, uint64_t patience_ns,
		      void (*failed)(const struct kw_table_request *, void *), void *context)
{
	struct table_store *store = &loader->store;

	for (struct table_load *load = loader->loads, *next; load; load = next) {
		next = load->next;
		while (load->step < STEP_BUILD && has_ended(load, patience_ns)) {
			bool is_right = take_result(loader, load);

			if (!is_right && load->is_requested)
				failed(&load->request, context);
			start_step(load, is_right ? next_step(loader, load) : STEP_CLOSE);
		}
		/* Building takes several times a table's size, so one file is built at a time. */
		if (load->step == STEP_BUILD && has_ended(load, UINT64_MAX)) {
			table_store_add(store, &load->file, load->build_id, load->table);
			start_step(load, STEP_CLOSE);
		}
		if (load->step == STEP_CLOSE && has_ended(load, patience_ns))
			remove_load(loader, load);
	}
	return loader->loads;
}

/* A job may never end, so its load is left as it is. */
void table_loader_release(struct table_loader *loader)
{
	for (struct table_load *load = loader->loads, *next; load; load = next) {
		next = load->next;
		if (job_is_busy(&load->job))
			continue;
		if (load->step != STEP_CLOSE)
			run_close(load);
		remove_load(loader, load);
	}
	table_store_release(&loader->store);
	runtime_store_release(&loader->runtimes);
}
