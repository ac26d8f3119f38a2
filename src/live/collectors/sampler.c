#include "live/collectors/sampler.h"

#include "live/stacks/counters.h"
#include "live/stacks/frame_resolver.h"
#include "live/tables/cgroup_reader.h"
#include "live/tables/labels.h"
#include "live/tables/stack_table.h"
#include "model/snapshot.h"
#include "util/mem.h"
#include "util/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Every clock misses a few ticks. Under this share, that is less than the error of sampling. */
#define MISSED_TICKS_SHARE 50

struct sampler {
	const struct probes *probes;
	struct sideband sideband;
	struct counters counters;
	struct frame_resolver places; /* has the profile that is being filled */
	struct kw_sample_sums reported[MAX_PERF_EVENTS];
	uint64_t folded_samples;
	bool paused; /* the events could not be opened again */
};

static int open_counters(struct sampler *sampler)
{
	const struct sideband *sideband = &sampler->sideband;
	int err = sideband->rings ? counters_open(&sampler->counters, sampler->probes,
						  &sampler->probes->settings->perf_events, sideband)
				  : -ENODEV;

	sampler->paused = err;
	return err;
}

static int begin_sampling(struct sampler *sampler)
{
	int err = open_counters(sampler);

	if (!err || sideband_cpus_have_changed(&sampler->sideband))
		return 0;
	/* A software event is refused so only by a CPU that is on its way down. */
	if (err == -ENODEV && !perf_event_is_hardware(sampler->counters.last_tried))
		return 0;
	counter_log_error(sampler->counters.last_tried, err);
	return err;
}

static void follow_cpus(struct sampler *sampler)
{
	if (!sampler->paused && !sideband_cpus_have_changed(&sampler->sideband))
		return;
	counters_close(&sampler->counters);
	sideband_reopen(&sampler->sideband);
	open_counters(sampler);
}

struct sampler *sampler_open(const struct probes *probes, const struct query *query)
{
	const struct sampling *sampling = &query->sampling;
	struct sampler *sampler = mem_alloc(1, sizeof(*sampler));
	struct profile model = { .events = probes->settings->perf_events,
				 .keys = sampling->keys,
				 .chains = sampling->chains };

	sampler->probes = probes;
	sampler->places = (struct frame_resolver){ .probes = probes,
						   .spaces = &sampler->sideband.spaces,
						   .profile = profile_like(&model) };
	if (sideband_open(&sampler->sideband, probes, query) || begin_sampling(sampler)) {
		sampler_close(sampler);
		return NULL;
	}
	return sampler;
}

int sampler_fd(const struct sampler *sampler)
{
	return sideband_fd(&sampler->sideband);
}

/* To be freed. */
static char *context_name(const struct probes *probes, const struct kw_stack_key *key)
{
	struct label_text text;

	if (key->context == CLASS_NONE || key->context == CLASS_TASK)
		return mem_strdup(class_name(key->context) ?: "idle");
	return mem_format("%s:%s", class_name(key->context),
			  label_row(probes, key->context_row, &text).name);
}

static void set_thread(struct stack *stack, const struct kw_stack_key *key)
{
	stack->task.id = key->id;
	/* A task outside our PID namespace has no ids. The idle task is 0 in every namespace. */
	if (!key->id.tid && key->id.start_ns)
		stack->task.id.tid = stack->task.id.pid = NO_ID;
}

static void add_stack(struct sampler *sampler, const struct kw_stack *counted)
{
	const struct kw_stack_key *key = &counted->key;
	struct profile *profile = sampler->places.profile;
	autofree char *context =
		profile->keys & BY(CONTEXT) ? context_name(sampler->probes, key) : NULL;
	autofree char *cgroup = profile->keys & BY(CGROUP)
					? cgroup_reader_path(sampler->probes, key->cgroup)
					: NULL;
	struct stack stack = stack_blank();
	uint32_t frames[PLACES_MAX_FRAMES];
	char comm[KW_COMM_LEN + 1] = { 0 };

	stack.comm = memcpy(comm, key->comm, KW_COMM_LEN);
	stack.task.cgroup.path = cgroup;
	stack.context = context;
	stack.class = key->context;
	if (profile->keys & BY(THREAD))
		set_thread(&stack, key);
	if (profile->keys & BY(CPU))
		stack.cpu = key->cpu;
	stack.depth = frame_resolver_resolve(&sampler->places, counted, frames);
	stack.frames = frames;
	counts_add(&profile_add_stack(profile, &stack)[key->event],
		   &(struct count){ counted->samples, counted->period }, 1);
}

/* A mapping's record is in its ring before any of its code runs, so the rings are read second. */
static void drain(struct sampler *sampler)
{
	struct stack_batch batch;

	follow_cpus(sampler);
	batch = stack_table_take(sampler->probes);
	sideband_read(&sampler->sideband);
	for (size_t i = 0; i < batch.count; i++) {
		sideband_advance(&sampler->sideband, batch.stacks[i]->first_ns);
		add_stack(sampler, batch.stacks[i]);
	}
	sideband_flush(&sampler->sideband, batch.until_ns);
	stack_table_return(sampler->probes, &batch);
}

void sampler_drain(struct sampler *sampler, size_t max_bytes)
{
	drain(sampler);
	if (profile_bytes(sampler->places.profile) <= max_bytes)
		return;
	frame_resolver_reset(&sampler->places);
	profile_filter(&sampler->places.profile, sampler->sideband.query->filter);
	sampler->folded_samples += profile_evict(&sampler->places.profile, max_bytes);
}

void sampler_evict(struct sampler *sampler, uint64_t named_ns)
{
	sideband_evict(&sampler->sideband, named_ns);
}

static struct kw_sample_sums take_sums(struct sampler *sampler, size_t event)
{
	struct kw_sample_sums before = sampler->reported[event], now = { 0 };

	for (unsigned int cpu = 0; cpu < sampler->probes->config.cpus; cpu++) {
		const struct kw_sample_sums *sums = &sampler->probes->samplers[cpu].events[event];

		now.missed += kw_once(sums->missed);
		now.overflow_samples += kw_once(sums->overflow_samples);
		now.overflow_period += kw_once(sums->overflow_period);
	}
	sampler->reported[event] = now;
	now.missed -= before.missed;
	now.overflow_samples -= before.overflow_samples;
	now.overflow_period -= before.overflow_period;
	return now;
}

static void add_losses_of_event(struct sampler *sampler, struct snapshot *window, size_t event)
{
	struct kw_sample_sums sums = take_sums(sampler, event);
	struct profile *profile = window->profile;

	if (sums.overflow_samples) {
		struct stack stack = stack_blank();

		stack.comm = ROW_OVERFLOW;
		stack.frames = &(uint32_t){ profile_add_marker(profile, ROW_OVERFLOW) };
		stack.depth = 1;
		counts_add(&profile_add_stack(profile, &stack)[event],
			   &(struct count){ sums.overflow_samples, sums.overflow_period }, 1);
		window->lost[LOSS_STACK_TABLE] += sums.overflow_samples;
	}
	if (!perf_event_is_clock(&profile->events.at[event]) ||
	    sums.missed * MISSED_TICKS_SHARE > profile_total(profile, event).samples)
		window->lost[LOSS_MISSED_SAMPLES] += sums.missed;
}

void sampler_cut(struct sampler *sampler, struct snapshot *window)
{
	drain(sampler);
	window->lost[LOSS_FOLDED_SAMPLES] += sampler->folded_samples;
	sampler->folded_samples = 0;
	window->profile = sampler->places.profile;
	frame_resolver_reset(&sampler->places);
	sampler->places.profile = profile_like(window->profile);
	for (size_t event = 0; event < window->profile->events.count; event++)
		add_losses_of_event(sampler, window, event);
	window->lost[LOSS_MULTIPLEXED] = counters_multiplexed_ns(&sampler->counters) / NS_PER_MS;
	window->lost[LOSS_HOTPLUG] += sampler->paused;
	sideband_take_losses(&sampler->sideband, window->lost);
}

void sampler_stop(struct sampler *sampler)
{
	counters_close(&sampler->counters);
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	sampler_stop(sampler);
	sideband_close(&sampler->sideband);
	frame_resolver_reset(&sampler->places);
	profile_free(sampler->places.profile);
	free(sampler);
}
