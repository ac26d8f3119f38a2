/* Runs the sampling events, and drains the kernel's stack table into a profile for each window. */
#include "data/profile/states.h"
#include "live/collector.h"
#include "live/stacks/counters.h"
#include "live/stacks/hits.h"
#include "live/stacks/parked.h"
#include "live/stacks/profile_builder.h"
#include "live/tables/stack_table.h"
#include "live/tables/tallies.h"
#include "symbols/symbolize.h"
#include "util/budget.h"

#include <errno.h>

/* Every clock misses a few ticks. Less than one in this many is within the sampling error. */
#define MISSED_TICKS_DIVISOR 50

/* How long a window waits for the stacks of tasks that are off the CPU. Later ones count in the
 * next. */
#define PARKED_WAIT_NS (100 * NS_PER_MS)
#define LAST_PARKED_WAIT_NS (3 * NS_PER_S)

struct profile_state {
	struct collect_context *context;
	struct profile_builder builder;
	struct parked parked;
	struct counters counters;
	struct hits hits;
	uint64_t rings_generation; /* of the rings to which the counters write */
	bool samples;		   /* some perf event is sampled */
	bool paused;		   /* the counters could not be opened */
	struct kw_sample_sums reported[MAX_PERF_EVENTS];
};

static int open_counters(struct profile_state *sampler)
{
	const struct perf_rings *rings = &sampler->context->stacks.rings;
	int err = !sampler->samples ? 0
		  : rings->buffer
			  ? counters_open(&sampler->counters, &sampler->context->probes, rings)
			  : -ENODEV;

	sampler->rings_generation = rings->generation;
	sampler->paused = err;
	return err;
}

static int begin_sampling(struct profile_state *sampler)
{
	const struct collect_context *context = sampler->context;
	int err = sampler->samples ? hits_attach(&sampler->hits, &context->probes) : 0;

	if (err)
		return err;
	err = open_counters(sampler);
	if (!err || perf_rings_cpus_changed(&context->stacks.rings, &context->probes))
		return 0;
	/* A software event gets ENODEV only from a CPU that is going offline. */
	if (err == -ENODEV && !perf_event_is_hardware(sampler->counters.last_tried))
		return 0;
	counter_log_error(sampler->counters.last_tried, err);
	return err;
}

static void end_sampling(struct profile_state *sampler)
{
	counters_close(&sampler->counters);
	hits_detach(&sampler->hits);
	sampler->samples = false;
}

static int collector_open(struct collect_context *context, void **state)
{
	const struct sampling *sampling = &context->query->sampling;
	struct perf_events events = context->probes.settings->perf_events;
	struct profile_state *sampler;
	int err;

	if (!(context->query->sections & SECTION(PROFILE)))
		return 0;
	*state = sampler = mem_new(struct profile_state, .context = context);
	sampler->samples = sampled_states(sampling) & STATE(RUNNING);
	events.count = sampler->samples ? events.count : 0;
	if (context->probes.config.sleeps.stack_states) {
		events.at[events.count] = perf_event_off_cpu();
		events.at[events.count].leader = events.count;
		events.count++;
	}
	sampler->builder.profile = profile_like(&(struct profile){
		.events = events, .keys = sampling->keys, .chains = sampling->chains });
	err = stack_reader_open(&sampler->builder.reader, &context->stacks,
				symbolize_options(sampling, !context->probes.config.unwind));
	return err ?: begin_sampling(sampler) ?: parked_open(&sampler->parked, &context->probes);
}

/* A mapping's record is in its ring before any of its code runs, so the rings are read second. */
static void drain(struct profile_state *sampler)
{
	struct collect_context *context = sampler->context;
	struct stack_batch batch;

	stack_service_follow_cpus(&context->stacks, sampler->paused);
	if (sampler->rings_generation != context->stacks.rings.generation) {
		counters_close(&sampler->counters);
		open_counters(sampler);
	}
	batch = stack_table_take(&context->probes);
	stack_reader_begin(&sampler->builder.reader);
	for (size_t i = 0; i < batch.count; i++)
		profile_builder_add(&sampler->builder, batch.stacks[i]);
	stack_reader_end(&sampler->builder.reader, batch.until_ns);
	stack_table_return(&context->probes, &batch);
	wakers_expire(&sampler->builder.wakers, batch.until_ns);
	parked_poll(&sampler->parked);
	if (context->stacks.namer)
		parked_renew(&sampler->parked, namer_generation(context->stacks.namer));
}

/* The profile shares its memory with the rest of the window, but gets at least half. */
static void collector_poll(void *state)
{
	struct profile_state *sampler = state;
	struct snapshot *window = sampler->context->window;
	size_t max_bytes = budget_share() - MIN(snapshot_size(window).bytes, budget_share() / 2);

	drain(sampler);
	if (profile_bytes(sampler->builder.profile) <= max_bytes)
		return;
	stack_reader_clear_cache(&sampler->builder.reader);
	profile_filter(&sampler->builder.profile, sampler->context->query->filter);
	window->lost[LOSS_FOLDED_SAMPLES] += profile_evict(&sampler->builder.profile, max_bytes);
}

/* Returns the growth since the last call. */
static struct kw_sample_sums take_sums(struct profile_state *sampler, size_t event)
{
	const struct probes *probes = &sampler->context->probes;
	struct kw_sample_sums before = sampler->reported[event], *now = &sampler->reported[event];

	now->missed = SUM_OVER_CPUS(probes, samplers, events[event].missed);
	now->overflow_samples = SUM_OVER_CPUS(probes, samplers, events[event].overflow_samples);
	now->overflow_period = SUM_OVER_CPUS(probes, samplers, events[event].overflow_period);
	return (struct kw_sample_sums){
		.missed = now->missed - before.missed,
		.overflow_samples = now->overflow_samples - before.overflow_samples,
		.overflow_period = now->overflow_period - before.overflow_period,
	};
}

static void add_losses_of_event(struct profile_state *sampler, struct snapshot *window,
				size_t event)
{
	struct kw_sample_sums sums = take_sums(sampler, event);
	struct profile *profile = window->profile;

	if (sums.overflow_samples) {
		struct stack stack = stack_blank();

		stack.comm = ROW_OVERFLOW;
		stack.state = perf_event_has_sleeps(&profile->events.at[event]) ? STATE_ASLEEP
										: STATE_RUNNING;
		stack.frames = &(uint32_t){ profile_add_marker(profile, ROW_OVERFLOW) };
		stack.depth = 1;
		counts_add(&profile_add_stack(profile, &stack)[event],
			   &(struct count){ sums.overflow_samples, sums.overflow_period }, 1);
		window->lost[LOSS_STACK_TABLE] += sums.overflow_samples;
	}
	if (!perf_event_is_clock(&profile->events.at[event]) ||
	    sums.missed * MISSED_TICKS_DIVISOR > profile_total(profile, event).samples)
		window->lost[LOSS_MISSED_SAMPLES] += sums.missed;
}

static void collector_end_window(void *state)
{
	struct profile_state *sampler = state;
	struct collect_context *context = sampler->context;

	if (sampler->parked.walker && context->start_ns)
		parked_walker_ask(sampler->parked.walker, context->now_ns);
	drain(sampler);
	context->window->lost[LOSS_MULTIPLEXED] =
		counters_multiplexed_ns(&sampler->counters) / NS_PER_MS;
	context->window->lost[LOSS_HOTPLUG] += sampler->paused;
}

static void add_parked(void *state, const struct kw_stack *stack)
{
	struct profile_state *sampler = state;

	sampler->context->window->lost[LOSS_UNREAD_STACKS] +=
		!stack->key.kernel_frames && !stack->key.user_frames;
	profile_builder_add_parked(&sampler->builder, stack);
}

/* Sleeps that span the edge and end meanwhile go to the next window, or to a second drain. */
static void charge_parked(struct profile_state *sampler)
{
	struct collect_context *context = sampler->context;

	if (!context->start_ns) {
		parked_charge(&sampler->parked, context->now_ns, true, NULL, NULL);
		return;
	}
	if (context->is_last)
		end_sampling(sampler);
	parked_walker_wait(sampler->parked.walker,
			   context->is_last ? LAST_PARKED_WAIT_NS : PARKED_WAIT_NS,
			   context->is_last);
	stack_reader_begin(&sampler->builder.reader);
	parked_charge(&sampler->parked, context->now_ns, context->is_last, add_parked, sampler);
	if (context->is_last)
		drain(sampler);
}

static void collector_complete_window(void *state)
{
	struct profile_state *sampler = state;
	struct snapshot *window = sampler->context->window;

	if (sampler->parked.walker)
		charge_parked(sampler);
	stack_reader_clear_cache(&sampler->builder.reader);
	window->profile = sampler->builder.profile;
	sampler->builder.profile = profile_like(window->profile);
	for (size_t event = 0; event < window->profile->events.count; event++)
		add_losses_of_event(sampler, window, event);
}

static void collector_stop(void *state)
{
	end_sampling(state);
}

static void collector_symbolize(void *state, struct snapshot *snapshot)
{
	struct profile_state *sampler = state;

	if (!snapshot->profile)
		return;
	symbolize_profile(snapshot, sampler->builder.reader.files.options, NULL, NULL);
	profile_choose_states(&snapshot->profile, &sampler->context->query->sampling);
	sampler->builder.reader.symbolized_ns = snapshot->end_ns;
}

static void collector_close(void *state)
{
	struct profile_state *sampler = state;

	end_sampling(sampler);
	parked_close(&sampler->parked);
	wakers_expire(&sampler->builder.wakers, UINT64_MAX);
	stack_reader_close(&sampler->builder.reader);
	profile_free(sampler->builder.profile);
}

const struct collector_ops profile_collector = {
	.open = collector_open,
	.poll = collector_poll,
	.end_window = collector_end_window,
	.complete_window = collector_complete_window,
	.stop = collector_stop,
	.symbolize = collector_symbolize,
	.close = collector_close,
};
