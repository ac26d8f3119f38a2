#include "live/stacks/namer.h"

#include "kwork.skel.h"
#include "util/budget.h"
#include "util/cleanup.h"
#include "util/jobs.h"
#include "util/log.h"
#include "util/thread.h"
#include "util/units.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <utlist.h>

/* A job may end just as its process gets another request. */
#define RECHECK_MS 4

#define MAX_PENDING_BYTES (16 << 20)
#define MAX_GENERATION_BYTES (32 << 20)
#define GENERATIONS_PER_SHARE 4
#define WAIT_STEP_NS NS_PER_MS
#define LAST_WAIT_NS (100 * NS_PER_MS)

/* Each process whose memory hangs holds a thread. */
#define MAX_PROCESSES 256

struct request {
	struct request *prev, *next;
	size_t size;
	struct kw_runtime_build build;
	struct kw_name_request sent;
};

struct process {
	UT_hash_handle hh;
	uint64_t pid;
	struct namer *namer;
	struct job job;
	struct request *requests;
};

struct namer {
	const struct probes *probes;
	pthread_t thread;
	bool started;
	int stop; /* an event descriptor */
	uint64_t generation;

	pthread_mutex_t ring_lock; /* for the ring, and for adding and freeing processes */
	struct ring_buffer *ring;
	struct process *processes;

	pthread_mutex_t lock; /* for the rest, and for each process's requests */
	struct sites sites;
	size_t pending_bytes;
};

static struct request *next_request(struct process *process)
{
	struct request *request;

	guard(&process->namer->lock);
	request = process->requests;
	if (request) {
		DL_DELETE(process->requests, request);
		process->namer->pending_bytes -= request->size;
	}
	return request;
}

static void run_requests(void *argument)
{
	struct process *process = argument;

	for (struct request *request; (request = next_request(process)); free(request)) {
		const struct runtime *runtime = runtimes[request->build.kind];
		struct memory memory = memory_of((int)process->pid);
		struct source_frames frames = { 0 };
		bool is_sure =
			runtime->name(request->build.layout, &request->sent, &memory, &frames);

		pthread_mutex_lock(&process->namer->lock);
		sites_name(&process->namer->sites, request->sent.site.id, runtime->language,
			   is_sure ? &frames : NULL);
		pthread_mutex_unlock(&process->namer->lock);
		source_frames_release(&frames);
	}
}

static int take_request(void *context, void *data, size_t size)
{
	const struct kw_name_request *sent = data;
	struct namer *namer = context;
	struct process *process;
	struct request *request;
	const struct site *known;
	uint64_t pid = sent->pid;

	guard(&namer->lock);
	known = sites_find(&namer->sites, sent->site.id);
	if (known && known->state != SITE_FAILED)
		return 0;
	process = hash_get(namer->processes, pid, &pid, sizeof(pid));
	if (!process->namer) /* a job may be reading it */
		process->namer = namer;
	if (namer->pending_bytes > MAX_PENDING_BYTES && process->requests)
		return 0;
	sites_get(&namer->sites, sent->site.id)->state = SITE_PENDING;
	request = mem_alloc(1, offsetof(struct request, sent) + size);
	request->size = offsetof(struct request, sent) + size;
	request->build = namer->probes->runtime_builds[sent->site.build];
	memcpy(&request->sent, sent, size);
	if (size == sizeof(*sent))
		memset(request->sent.site.sizes, 0, sizeof(sent->site.sizes));
	DL_APPEND(process->requests, request);
	namer->pending_bytes += request->size;
	return 0;
}

static void process_free(struct process *process)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow uthash */
	hash_delete(process->namer->processes, process, free);
}

static bool has_requests(struct process *process)
{
	guard(&process->namer->lock);
	return process->requests;
}

/* Returns whether a job is busy that has not stalled. */
static bool take_requests(struct namer *namer)
{
	size_t busy = 0, stalled = 0;

	guard(&namer->ring_lock);
	ring_buffer__consume(namer->ring);
	jobs_check();
	hash_for_each(process, namer->processes) {
		if (has_requests(process) && busy < MAX_PROCESSES)
			job_start(&process->job, run_requests, process, JOB_URGENT);
		if (!job_is_busy(&process->job) && !has_requests(process)) {
			process_free(process);
			continue;
		}
		busy++;
		stalled += job_is_stalled(&process->job);
	}
	return busy > stalled;
}

static void *namer_thread(void *argument)
{
	struct namer *namer = argument;
	struct pollfd watched[] = {
		{ .fd = namer->stop, .events = POLLIN },
		{ .fd = ring_buffer__epoll_fd(namer->ring), .events = POLLIN },
	};

	thread_raise_priority(0);
	while (!watched->revents)
		poll(watched, ARRAY_SIZE(watched), take_requests(namer) ? RECHECK_MS : -1);
	return NULL;
}

struct namer *namer_open(const struct probes *probes)
{
	struct namer *namer =
		mem_new(struct namer, probes, .stop = eventfd(0, EFD_CLOEXEC),
			.ring_lock = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER);

	namer->ring = ring_buffer__new(bpf_map__fd(probes->skel->maps.name_requests), take_request,
				       namer, NULL);
	if (namer->stop >= 0 && namer->ring)
		namer->started = !thread_start(&namer->thread, namer_thread, namer,
					       "naming the frames of runtimes");
	else
		log_error("cannot take requests for names: %s; --no-runtimes needs none",
			  strerror(errno));
	if (namer->started)
		return namer;
	namer_close(namer);
	return NULL;
}

static const struct site *find_settled(struct namer *namer, uint64_t id, enum site_state *state)
{
	const struct site *site;

	guard(&namer->lock);
	site = sites_find(&namer->sites, id);
	*state = site ? site->state : SITE_PENDING;
	return site;
}

const struct site *namer_find(struct namer *namer, uint64_t id, uint64_t deadline_ns)
{
	struct timespec step = timespec_from_ns(WAIT_STEP_NS);
	enum site_state state;
	const struct site *site = find_settled(namer, id, &state);

	for (bool may_come = true; state == SITE_PENDING && may_come;) {
		may_come = take_requests(namer) && clock_ns(CLOCK_MONOTONIC) < deadline_ns;
		site = find_settled(namer, id, &state);
		may_come &= site != NULL;
		if (may_come && state == SITE_PENDING)
			nanosleep(&step, NULL);
	}
	return state == SITE_NAMED ? site : NULL;
}

void namer_trim(struct namer *namer)
{
	guard(&namer->lock);
	if (!sites_age(&namer->sites,
		       MIN(budget_share() / GENERATIONS_PER_SHARE, MAX_GENERATION_BYTES)))
		return;
	memset(namer->probes->sent_sites, 0, KW_SENT_SETS * sizeof(struct kw_sent_sites));
	namer->generation++;
}

uint64_t namer_generation(const struct namer *namer)
{
	return namer->generation;
}

/* A job may never end, and then the namer is left to it. */
void namer_close(struct namer *namer)
{
	if (!namer)
		return;
	if (namer->started && !eventfd_write(namer->stop, 1))
		pthread_join(namer->thread, NULL);
	ring_buffer__free(namer->ring);
	close(namer->stop);
	hash_for_each(process, namer->processes) {
		for (struct request *request; (request = next_request(process));)
			free(request);
		if (job_wait(&process->job, LAST_WAIT_NS))
			process_free(process);
	}
	if (namer->processes)
		return;
	sites_release(&namer->sites);
	free(namer);
}
