#include "live/stacks/unwinder.h"

#include "kwork.skel.h"
#include "live/loader/bpf_log.h"
#include "live/stacks/table_store.h"
#include "symbols/foreign.h"
#include "symbols/libraries.h"
#include "symbols/proc.h"
#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/thread.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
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

#define VERSION(major, minor, patch) ((major)*1000000L + (minor)*1000 + (patch))

#define scoped_spaces __attribute__((cleanup(spaces_release))) struct spaces

struct requested_file {
	struct kw_file file;
	int fd;
};

struct unwinder {
	struct table_store store;
	struct ring_buffer *requests;
	struct requested_file *files;
	size_t nr_files;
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
 * code holds. No feature test can detect that.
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

bool unwinder_is_wanted(const struct query *query, const struct live_settings *settings)
{
	bool has_chains = ((query->sections & SECTION(PROFILE)) && query->sampling.chains) ||
			  query->chain_depth;
	struct utsname kernel;

	if (!has_chains || settings->by_frame_pointer)
		return false;
	uname(&kernel);
	if (!unwinder_suits_kernel(kernel.release, kernel.version))
		log_note(
			"Reading a user stack can freeze this kernel, so stacks are walked as with --unwind fp. Linux 6.1.36 and 6.4 mend that.");
	else if (bpf_is_locked_down())
		log_note(
			"This kernel's lockdown hides its mappings, so stacks are walked as with --unwind fp.");
	else
		return true;
	return false;
}

static void add_descriptor(struct unwinder *unwinder, int fd)
{
	struct kw_file file;

	if (fd >= 0 && table_store_identify(&unwinder->store, fd, &file))
		table_store_add(&unwinder->store, fd, &file);
}

static void add_path(const char *path, void *unwinder)
{
	autoclose int fd = foreign_open(path, &(struct stat){ 0 });

	add_descriptor(unwinder, fd);
}

static void add_process(struct unwinder *unwinder, int id)
{
	scoped_spaces spaces = { 0 };
	struct space *space = proc_read_maps(&spaces, id);

	array_for_each(mapping, space->mappings, space->count) {
		if (mapping->object && mapping->object->kind == OBJECT_FILE)
			add_descriptor(unwinder, proc_open_object(&spaces, space, mapping, 0)->fd);
	}
}

static void build_first_tables(struct unwinder *unwinder, const struct query *query,
			       const char *command)
{
	int vdso = proc_open_vdso();

	table_store_add(&unwinder->store, vdso, &(struct kw_file){ 0 });
	close(vdso);
	if (command)
		libraries_of(command, add_path, unwinder);
	ids_for_each(pid, &query->filter->pids)
		add_process(unwinder, pid);
	ids_for_each(tid, &query->filter->tids)
		add_process(unwinder, tid);
	table_store_join(&unwinder->store);
}

/* For a mapping with no file to read, such as shared memory, succeeds with `*fd` at -1. */
static bool open_requested(struct unwinder *unwinder, const struct kw_table_request *request,
			   int *fd)
{
	scoped_spaces spaces = { 0 };
	struct space *space = proc_read_maps(&spaces, (int)request->pid);
	struct mapping *mapping = space_find(space, request->address);
	struct kw_file file = { 0 };
	bool found = mapping && mapping->start == request->address;

	*fd = -1;
	if (found && !request->file.inode) {
		*fd = proc_open_vdso();
	} else if (found && mapping->object) {
		*fd = fcntl(proc_open_object(&spaces, space, mapping, 0)->fd, F_DUPFD_CLOEXEC, 0);
		found = table_store_identify(&unwinder->store, *fd, &file) &&
			memcmp(&file, &request->file, sizeof(file)) == 0;
	}
	return found;
}

/* Whether the process has since exited, execed or closed the file. */
static bool is_outdated(const struct kw_table_request *request)
{
	scoped_spaces spaces = { 0 };
	struct space *space = proc_read_maps(&spaces, (int)request->pid);

	return space->pid ? !space->denied && !space_find(space, request->address)
			  : kill((pid_t)request->pid, 0) && errno == ESRCH;
}

/* Only opens the file, since building is slow. An outdated request may be repeated at once. */
static int take_request(void *context, void *data, size_t size)
{
	const struct kw_table_request *request = data;
	struct unwinder *unwinder = context;
	int fd;

	if (open_requested(unwinder, request, &fd)) {
		*array_push(unwinder->files, unwinder->nr_files) =
			(struct requested_file){ request->file, fd };
		return 0;
	}
	close(fd);
	if (request->pid && is_outdated(request))
		bpf_map_update_elem(bpf_map__fd(unwinder->store.probes->skel->maps.last_requests),
				    &(uint32_t){ kw_file_hash(&request->file) % KW_UNWIND_FILES },
				    &(struct kw_last_request){ 0 }, BPF_ANY);
	return 0;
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
		ring_buffer__consume(unwinder->requests);
		for (size_t i = 0; i < unwinder->nr_files; i++) {
			table_store_add(&unwinder->store, unwinder->files[i].fd,
					&unwinder->files[i].file);
			close(unwinder->files[i].fd);
		}
		unwinder->nr_files = 0;
		if (!poll(watched, ARRAY_SIZE(watched), JOIN_AFTER_MS)) {
			table_store_join(&unwinder->store);
			poll(watched, ARRAY_SIZE(watched), -1);
		}
	}
	return NULL;
}

struct unwinder *unwinder_open(const struct probes *probes, const struct query *query)
{
	struct unwinder *unwinder = mem_alloc(1, sizeof(*unwinder));

	unwinder->store.probes = probes;
	unwinder->store.max_bytes = probes->settings->limits.unwind_mib
					    ? (size_t)probes->settings->limits.unwind_mib << 20
					    : MIN((size_t)DEFAULT_UNWIND_MIB << 20,
						  probes->spare_bytes / SPARE_MEMORY_DIVISOR);
	unwinder->stop = eventfd(0, EFD_CLOEXEC);
	unwinder->requests = ring_buffer__new(bpf_map__fd(probes->skel->maps.unwind_requests),
					      take_request, unwinder, NULL);
	if (unwinder->stop >= 0 && unwinder->requests) {
		build_first_tables(unwinder, query, probes->settings->command);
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
	window->lost[LOSS_UNWIND_ROOM] += atomic_exchange(&unwinder->store.refusals, 0);
}

void unwinder_close(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	if (unwinder->started && !eventfd_write(unwinder->stop, 1))
		pthread_join(unwinder->thread, NULL);
	table_store_release(&unwinder->store);
	ring_buffer__free(unwinder->requests);
	close(unwinder->stop);
	free(unwinder->files);
	free(unwinder);
}
