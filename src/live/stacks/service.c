#include "live/stacks/service.h"

#include "kwork.skel.h"
#include "live/identity/identities.h"
#include "live/stacks/counters.h"
#include "live/stacks/unwinder.h"
#include "symbols/proc.h"
#include "symbols/records.h"
#include "system/machine.h"
#include "util/log.h"

#define FULL_SWEEP_EVERY_NS (10 * NS_PER_S)
#define EVICT_EVERY_NS (500 * NS_PER_MS)

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

/*
 * Before commit b9d1fdc6f4ac, the kernel builds each listener's record from the header that the
 * previous listener left. A listener that asks for build ids leaves their flag set, so the next
 * one's inode passes for a build id. A listener that asks for times on KSYMBOL records makes the
 * next one's longer, which perf cannot parse. So kwork asks for neither, and trusts neither the
 * flag nor the end of a KSYMBOL record.
 *
 * With no time to go by, a BPF program counts as loaded before every stack that is not resolved
 * yet, and as unloaded after every stack that has been captured.
 */
static uint64_t time_of(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_KSYMBOL)
		return record_is_unloading(record) ? clock_ns(CLOCK_MONOTONIC) : 0;
	return ((const uint64_t *)record)[record->size / sizeof(uint64_t) - 1];
}

static void push_record(struct stack_reader *reader, const struct perf_event_header *record)
{
	struct perf_event_header *copy =
		reorder_push(&reader->records, time_of(record), record, record->size);

	if (copy->type == PERF_RECORD_MMAP2)
		copy->misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
}

static enum bpf_perf_event_ret take_record(void *context, int cpu, struct perf_event_header *record)
{
	struct stack_service *service = context;

	if (record->type == PERF_RECORD_LOST) {
		service->lost_records += ((const struct lost_record *)record)->count;
		for (struct stack_reader *reader = service->readers; reader; reader = reader->next)
			reader->needs_rescan = true;
	} else if (record->type == PERF_RECORD_THROTTLE) {
		service->throttles++;
	} else {
		for (struct stack_reader *reader = service->readers; reader; reader = reader->next)
			push_record(reader, record);
	}
	return LIBBPF_PERF_EVENT_CONT;
}

int stack_service_open(struct stack_service *service, const struct probes *probes,
		       const struct query *query)
{
	service->probes = probes;
	service->query = query;
	if (probes->config.runtimes) {
		service->namer = namer_open(probes);
		if (!service->namer)
			return -ENODEV;
	}
	if (!probes->config.unwind && !probes->config.finds_runtimes)
		return 0;
	service->unwinder = unwinder_open(probes, query);
	return service->unwinder ? 0 : -ENODEV;
}

static int open_sideband(struct stack_service *service)
{
	int err;

	if (!machine_proc_is_ours()) {
		log_error(
			"/proc is of another PID namespace, so frames would get other programs' names; mount this one's, as `unshare --mount-proc' does");
		return -EXDEV;
	}
	err = perf_rings_open(&service->rings, service->probes, take_record, service);
	if (!err || perf_rings_cpus_changed(&service->rings, service->probes))
		return 0;
	counter_log_error(NULL, err);
	return err;
}

void stack_service_follow_cpus(struct stack_service *service, bool force)
{
	struct perf_rings *rings = &service->rings;

	if (!force && rings->buffer && !perf_rings_cpus_changed(rings, service->probes))
		return;
	perf_rings_read(rings);
	perf_rings_close(rings);
	perf_rings_open(rings, service->probes, take_record, service);
	for (struct stack_reader *reader = service->readers; reader; reader = reader->next)
		reader->needs_rescan = true;
}

int stack_service_fd(const struct stack_service *service)
{
	struct perf_buffer *buffer = service->rings.buffer;

	return buffer && service->probes->config.sampling.stacks ? perf_buffer__epoll_fd(buffer)
								 : -1;
}

void stack_service_take_losses(struct stack_service *service, struct snapshot *window)
{
	window->lost[LOSS_MAPPINGS] += service->lost_records;
	window->lost[LOSS_THROTTLED] += service->throttles;
	window->lost[LOSS_RUNTIME_NAMES] += service->unnamed;
	service->lost_records = service->throttles = service->unnamed = 0;
	for (struct stack_reader *reader = service->readers; reader; reader = reader->next) {
		window->lost[LOSS_DENIED] += reader->spaces.denied;
		reader->spaces.denied = 0;
	}
	/* A table that was refused before the first window is still missing in that window. */
	if (service->unwinder && window->start_ns)
		unwinder_take_losses(service->unwinder, window);
}

void stack_service_close(struct stack_service *service)
{
	perf_rings_close(&service->rings);
	unwinder_close(service->unwinder);
	namer_close(service->namer);
}

/* The records tell only of changes, so the mappings that exist already come from /proc. */
static void read_present_mappings(struct stack_reader *reader)
{
	const struct filter *filter = reader->service->query->filter;
	scoped_ids pids = processes_chosen(reader->service->probes->identities->processes);

	ids_for_each(pid, &pids)
		proc_read_maps(&reader->spaces, pid);
	ids_for_each(tid, &filter->tids)
		proc_read_maps(&reader->spaces, tid);
	if (!filter_picks_processes(filter) && !query_is_kernel_only(reader->service->query))
		proc_read_all_maps(&reader->spaces);
}

int stack_reader_open(struct stack_reader *reader, struct stack_service *service,
		      struct resolve_options options)
{
	int err = service->readers ? 0 : open_sideband(service);

	reader->service = service;
	reader->files = (struct open_files){ .spaces = &reader->spaces, .options = options };
	reader->next = service->readers;
	service->readers = reader;
	if (!err && !service->probes->settings->descendants)
		read_present_mappings(reader);
	return err;
}

void stack_reader_begin(struct stack_reader *reader)
{
	open_files_begin(&reader->files);
	perf_rings_read(&reader->service->rings);
	reorder_sort(&reader->records);
	for (size_t i = 0; i < reader->records.count; i++)
		record_look_ahead(&reader->spaces, reader->records.at[i].record);
}

void stack_reader_advance(struct stack_reader *reader, uint64_t to_ns)
{
	struct timed_record due;

	while ((due = reorder_pop(&reader->records, to_ns)).record) {
		record_apply(&reader->spaces, due.record, due.time_ns);
		free(due.record);
	}
}

/* A full sweep checks every process: an exit record may be lost, or a late stack may follow it. */
static void sweep(struct stack_reader *reader, uint64_t now)
{
	bool full = reader->needs_rescan || now > reader->full_sweep_ns + FULL_SWEEP_EVERY_NS;
	uint64_t symbolized_ns = reader->symbolized_ns;

	spaces_sweep(&reader->spaces, process_is_gone, full);
	open_files_sweep(&reader->files, symbolized_ns);
	if (full)
		reader->full_sweep_ns = now;
	if (reader->needs_rescan)
		read_present_mappings(reader);
	reader->needs_rescan = false;
	if (symbolized_ns >= reader->evicted_ns + EVICT_EVERY_NS) {
		reader->evicted_ns = symbolized_ns;
		spaces_evict_objects(&reader->spaces, symbolized_ns);
	}
}

void stack_reader_end(struct stack_reader *reader, uint64_t until_ns)
{
	uint64_t replaced = 0;

	stack_reader_advance(reader, until_ns);
	sweep(reader, until_ns);
	stack_reader_clear_sites(reader);
	if (reader->service->namer)
		namer_trim(reader->service->namer);
	/* Any change in this sum invalidates the kernel's cache of unwind rules. */
	for (struct stack_reader *each = reader->service->readers; each; each = each->next)
		replaced += each->spaces.replaced;
	reader->service->probes->skel->bss->mappings_replaced = replaced;
}

void stack_reader_close(struct stack_reader *reader)
{
	stack_reader_clear_cache(reader);
	reorder_release(&reader->records);
	open_files_release(&reader->files);
	spaces_release(&reader->spaces);
}
