#include "live/stacks/hits.h"

#include "kwork.skel.h"
#include "live/stacks/counters.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/units.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct bpf_program *program_of(const struct probes *probes, size_t index)
{
#define X(event) probes->skel->progs.on_hit_##event,
	struct bpf_program *const raw[KW_PERF_EVENTS] = { KW_EACH_PERF_EVENT(X) };
#undef X

	return perf_event_is_system_call(&probes->settings->perf_events.at[index])
		       ? probes->skel->progs.on_system_call
		       : raw[index];
}

void hits_choose(const struct probes *probes)
{
	const struct perf_events *events = &probes->settings->perf_events;
	struct kwork *skel = probes->skel;
	size_t chosen = 0;

	/* A source that samples nothing may have events in its settings. */
	if (!bpf_program__autoload(skel->progs.on_sample))
		return;
	for (size_t i = 0; i < events->count; i++) {
		const struct perf_event *event = &events->at[i];

		if (!perf_event_is_tracepoint(event))
			continue;
		skel->rodata->hit_periods[i] = event->period;
		skel->rodata->hit_intervals_ns[i] = event->period ? 0 : NS_PER_S / event->frequency;
		bpf_program__set_autoload(program_of(probes, i), true);
		chosen++;
	}
	if (!chosen)
		return;
	skel->rodata->counts_hits = true;
	bpf_map__set_max_entries(skel->maps.hit_scratch, probes->config.cpus * KW_HIT_WRITERS);
	bpf_program__set_autoload(skel->progs.on_sample, chosen < events->count);
}

/* The perf event only carries the program, which then runs for every task and CPU. */
static struct bpf_link *attach_by_id(const struct bpf_program *program, uint64_t id, size_t index)
{
	struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr), id, .disabled = true };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = index);
	struct bpf_link *link =
		fd < 0 ? NULL : bpf_program__attach_perf_event_opts(program, fd, &options);
	int cause = errno;

	if (!link && fd >= 0)
		close(fd);
	errno = cause;
	return link;
}

static struct bpf_link *attach_by_name(const struct bpf_program *program, const char *event_name)
{
	const char *start = strchr(event_name, ':') + 1;
	autofree char *name = mem_check(strndup(start, strcspn(start, ":")));

	return bpf_program__attach_raw_tracepoint(program, name);
}

int hits_attach(struct hits *hits, const struct probes *probes)
{
	const struct perf_events *events = &probes->settings->perf_events;

	for (size_t i = 0; i < events->count; i++) {
		const struct perf_event *event = &events->at[i];
		int err;

		if (!perf_event_is_tracepoint(event))
			continue;
		hits->links[i] = perf_event_is_system_call(event)
					 ? attach_by_id(program_of(probes, i), event->config, i)
					 : attach_by_name(program_of(probes, i), event->name);
		if (hits->links[i])
			continue;
		err = -errno;
		if (err == -ENOENT)
			log_error("this kernel has no tracepoint %s that BPF can attach to",
				  event->name);
		else
			counter_log_error(event, err);
		return err;
	}
	return 0;
}

void hits_detach(struct hits *hits)
{
	for (size_t i = 0; i < ARRAY_SIZE(hits->links); i++)
		bpf_link__destroy(hits->links[i]);
	*hits = (struct hits){ 0 };
}
