#include "live/stacks/unwinder.h"

#include "kwork.skel.h"
#include "live/identity/identities.h"
#include "live/loader/bpf_log.h"
#include "live/loader/kernel_types.h"
#include "live/stacks/table_loader.h"
#include "symbols/libraries.h"
#include "symbols/proc.h"
#include "system/machine.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/thread.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A short-lived process's file must be opened before the process exits. */
#define BUILDER_NICE (-10)

/* Building a table takes several times its size. */
#define SPARE_MEMORY_DIVISOR 8

/* By then the threads that publish tables have ended. */
#define JOIN_AFTER_MS 500

/* How long other files wait for one that is slow to open. */
#define PATIENCE_MS 50

/* Each holds a descriptor until its table is built. */
#define MAX_REQUESTS_AT_ONCE 32

#define VERSION(major, minor, patch) ((major)*1000000L + (minor)*1000 + (patch))

#define scoped_spaces __attribute__((cleanup(spaces_release))) struct spaces

struct unwinder {
	struct table_loader loader;
	struct ring_buffer *requests;
	struct spaces spaces; /* of the requests that are being taken */
	size_t nr_taken;
	int stop; /* an event descriptor */
	pthread_t thread;
	bool started;
};

/* Debian gives it as its package's version, perhaps with an epoch: "Debian 1:6.6.51-1+rpt3". */
static const char *upstream_version(const char *release, const char *version)
{
	const char *package = strstr(version, "Debian ");
	size_t digits;

	if (!package)
		return release;
	package += strlen("Debian ");
	digits = strspn(package, "0123456789");
	return package[digits] == ':' ? package + digits + 1 : package;
}

/*
 * From 5.19 until commit d319f344561d, reading user memory can take a lock that the interrupted
 * code holds. The fix itself leaves no trace in BTF.
 */
bool unwinder_suits_kernel(const char *release, const char *version)
{
	char *at;
	long major = strtol(upstream_version(release, version), &at, 10);
	long minor = *at == '.' ? strtol(at + 1, &at, 10) : 0;
	long number = VERSION(major, minor, *at == '.' ? MIN(strtol(at + 1, NULL, 10), 999) : 0);

	return number >= VERSION(6, 4, 0) ||
	       (number >= VERSION(6, 1, 36) && number < VERSION(6, 2, 0));
}

/*
 * RHEL 9 says 5.14, but takes over upstream's BPF changes release by release. Commit d54730b50bae
 * followed the fix in the BPF tree, so a kernel that has its field is taken to have the fix.
 */
static bool has_backported_fix(void)
{
	struct btf *types = btf__parse_raw(KERNEL_BTF);
	bool found = types && kernel_has_field(types, "btf_record", "refcount_off");

	btf__free(types);
	return found;
}

static bool suits_this_kernel(void)
{
	struct utsname kernel;

	uname(&kernel);
	return unwinder_suits_kernel(kernel.release, kernel.version) || has_backported_fix();
}

bool unwinder_is_possible(void)
{
	return suits_this_kernel() && !bpf_is_locked_down();
}

bool unwinder_is_wanted(const struct query *query, const struct live_settings *settings)
{
	if (!query_has_chains(query) || query_is_kernel_only(query) || settings->by_frame_pointer)
		return false;
	if (!suits_this_kernel())
		log_note(
			"Reading a user stack can freeze this kernel, so stacks are walked as with --unwind fp. Linux 6.1.36 and 6.4 mend that.");
	else if (bpf_is_locked_down())
		log_note(
			"This kernel's lockdown hides its mappings, so stacks are walked as with --unwind fp.");
	else
		return true;
	return false;
}

static bool maps_file(const struct mapping *mapping)
{
	return mapping && mapping->object && mapping->object->kind == OBJECT_FILE;
}

/* Whether the process has since exited, execed or closed the file. */
static bool is_outdated(const struct kw_table_request *request)
{
	scoped_spaces spaces = { 0 };
	struct space *space = proc_read_maps(&spaces, (int)request->pid);

	return space->pid ? !space->denied && !space_find(space, request->address)
			  : process_is_gone((int)request->pid);
}

/* An outdated request may be repeated at once. */
static void request_failed(const struct kw_table_request *request, void *context)
{
	const struct unwinder *unwinder = context;
	const struct bpf_map *requested = unwinder->loader.store.probes->skel->maps.last_requests;

	if (request->pid && is_outdated(request))
		bpf_map_update_elem(bpf_map__fd(requested),
				    &(uint32_t){ kw_file_hash(&request->file) % KW_UNWIND_FILES },
				    &(struct kw_last_request){ 0 }, BPF_ANY);
}

static void add_path(const char *path, void *loader)
{
	table_loader_add_path(loader, path);
}

static void add_process(struct unwinder *unwinder, int id)
{
	scoped_spaces spaces = { 0 };
	struct space *space = proc_read_maps(&spaces, id);

	array_for_each(mapping, space->mappings, space->count) {
		if (!maps_file(mapping))
			continue;
		table_loader_add_mapped(&unwinder->loader, space, mapping, NULL);
		table_loader_run(&unwinder->loader, UINT64_MAX, request_failed, unwinder);
	}
}

static void build_first_tables(struct unwinder *unwinder, const struct query *query,
			       const struct probes *probes)
{
	scoped_ids pids = processes_chosen(probes->identities->processes);
	const char *command = probes->settings->command;

	table_loader_add_vdso(&unwinder->loader);
	if (command)
		libraries_of(command, add_path, &unwinder->loader);
	table_loader_run(&unwinder->loader, UINT64_MAX, request_failed, unwinder);
	ids_for_each(pid, &pids)
		add_process(unwinder, pid);
	ids_for_each(tid, &query->filter->tids)
		add_process(unwinder, tid);
	table_store_join(&unwinder->loader.store);
}

/* Memory with no file to read, such as a mapping of /dev/zero, gets an empty table. */
static int take_request(void *context, void *data, size_t size)
{
	const struct kw_table_request *request = data;
	struct unwinder *unwinder = context;
	struct space *space = spaces_get(&unwinder->spaces, (int)request->pid);
	const struct mapping *mapping;

	if (!space_find(space, request->address))
		space = proc_read_maps(&unwinder->spaces, (int)request->pid);
	mapping = space_find(space, request->address);
	if (mapping && !request->file.inode) {
		table_loader_add_vdso(&unwinder->loader);
	} else if (maps_file(mapping)) {
		table_loader_add_mapped(&unwinder->loader, space, mapping, request);
	} else if (mapping && mapping->start == request->address) {
		table_loader_add_empty(&unwinder->loader, &request->file);
	} else {
		request_failed(request, unwinder);
	}
	return ++unwinder->nr_taken < MAX_REQUESTS_AT_ONCE ? 0 : -EAGAIN;
}

static void *unwinder_thread(void *argument)
{
	struct unwinder *unwinder = argument;
	struct pollfd watched[] = {
		{ .fd = unwinder->stop, .events = POLLIN },
		{ .fd = ring_buffer__epoll_fd(unwinder->requests), .events = POLLIN },
	};

	setpriority(PRIO_PROCESS, gettid(), BUILDER_NICE);
	while (!watched->revents) {
		unwinder->nr_taken = 0;
		ring_buffer__consume(unwinder->requests);
		spaces_release(&unwinder->spaces);
		if (table_loader_run(&unwinder->loader, PATIENCE_MS * NS_PER_MS, request_failed,
				     unwinder)) {
			poll(watched, ARRAY_SIZE(watched), PATIENCE_MS);
		} else if (!poll(watched, ARRAY_SIZE(watched), JOIN_AFTER_MS)) {
			table_store_join(&unwinder->loader.store);
			poll(watched, ARRAY_SIZE(watched), -1);
		}
	}
	return NULL;
}

struct unwinder *unwinder_open(const struct probes *probes, const struct query *query)
{
	struct unwinder *unwinder = mem_alloc(1, sizeof(*unwinder));

	unwinder->loader.store.probes = unwinder->loader.runtimes.probes = probes;
	unwinder->loader.store.max_bytes =
		probes->settings->limits.unwind_mib
			? (size_t)probes->settings->limits.unwind_mib << 20
			: MIN((size_t)DEFAULT_UNWIND_MIB << 20,
			      probes->spare_bytes / SPARE_MEMORY_DIVISOR);
	unwinder->stop = eventfd(0, EFD_CLOEXEC);
	unwinder->requests = ring_buffer__new(bpf_map__fd(probes->skel->maps.unwind_requests),
					      take_request, unwinder, NULL);
	if (unwinder->stop >= 0 && unwinder->requests) {
		build_first_tables(unwinder, query, probes);
		unwinder->started = !thread_start(&unwinder->thread, unwinder_thread, unwinder,
						  "building unwind tables");
	} else {
		log_error("cannot take requests for unwind tables: %s; --unwind fp needs none",
			  strerror(errno));
	}
	if (unwinder->started)
		return unwinder;
	unwinder_close(unwinder);
	return NULL;
}

void unwinder_take_losses(struct unwinder *unwinder, struct snapshot *window)
{
	window->lost[LOSS_UNWIND_ROOM] += atomic_exchange(&unwinder->loader.store.refusals, 0);
}

void unwinder_close(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	if (unwinder->started && !eventfd_write(unwinder->stop, 1))
		pthread_join(unwinder->thread, NULL);
	table_loader_release(&unwinder->loader);
	ring_buffer__free(unwinder->requests);
	close(unwinder->stop);
	free(unwinder);
}
