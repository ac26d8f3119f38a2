/* Runs the sampling events, and drains the kernel's stack table into a profile for each window. */
#include "live/collector.h"
#include "live/stacks/counters.h"
#include "live/tables/labels.h"
#include "live/tables/stack_table.h"
#include "live/tables/tallies.h"
#include "symbols/symbolize.h"
#include "util/budget.h"

#include <errno.h>

/* Every clock misses a few ticks. Less than one in this many is within the sampling error. */
#define MISSED_TICKS_DIVISOR 50

struct profile_state {
	struct collect_context *context;
	struct stack_reader stacks; /* a cached frame's index is 1 + its index in `profile` */
	struct profile *profile;    /* being filled */
	struct counters counters;
	uint64_t rings_generation; /* of the rings to which the counters write */
	bool paused;		   /* the counters could not be opened */
	struct kw_sample_sums reported[MAX_PERF_EVENTS];
};

static int open_counters(struct profile_state *sampler)
{
	const struct perf_rings *rings = &sampler->context->stacks.rings;
	int err = rings->buffer
			  ? counters_open(&sampler->counters, &sampler->context->probes, rings)
			  : -ENODEV;

	sampler->rings_generation = rings->generation;
	sampler->paused = err;
	return err;
}

static int begin_sampling(struct profile_state *sampler)
{
	const struct collect_context *context = sampler->context;
	int err = open_counters(sampler);

	if (!err || perf_rings_cpus_changed(&context->stacks.rings, &context->probes))
		return 0;
	/* A software event gets ENODEV only from a CPU that is going offline. */
	if (err == -ENODEV && !perf_event_is_hardware(sampler->counters.last_tried))
		return 0;
	counter_log_error(sampler->counters.last_tried, err);
	return err;
}

static int collector_open(struct collect_context *context, void **state)
{
	const struct sampling *sampling = &context->query->sampling;
	struct profile_state *sampler;

	if (!(context->query->sections & SECTION(PROFILE)))
		return 0;
	*state = sampler = mem_new(struct profile_state, .context = context);
	sampler->profile =
		profile_like(&(struct profile){ .events = context->probes.settings->perf_events,
						.keys = sampling->keys,
						.chains = sampling->chains });
	return stack_reader_open(&sampler->stacks, &context->stacks) ?: begin_sampling(sampler);
}

/* The caller frees the result. */
static char *context_name(const struct probes *probes, const struct kw_stack_key *key)
{
	struct label_text text;

	if (key->context == CLASS_NONE || key->context == CLASS_TASK)
		return mem_strdup(class_name(key->context) ?: "idle");
	return mem_format("%s:%s", class_name(key->context),
			  label_row(probes, key->context_row, &text).name);
}

static uint32_t add_frames(struct profile_state *sampler, const struct kw_stack *counted,
			   uint32_t indexes[MAX_STACK_FRAMES])
{
	uint32_t max_depth = sampler->context->probes.config.sampling.depth;
	struct raw_stack stack = { .kernel = counted->frames,
				   .user = counted->frames + counted->key.kernel_frames,
				   .nr_kernel = counted->key.kernel_frames,
				   .nr_user = counted->key.user_frames,
				   .max_depth = sampler->profile->chains ? max_depth : 0,
				   .task = counted->key.id,
				   .time_ns = counted->first_ns,
				   .samples = MAX(counted->samples, 1) };
	struct cached_frame *frames[MAX_STACK_FRAMES];
	size_t depth = stack_reader_frames(&sampler->stacks, &stack, frames);

	for (size_t i = 0; i < depth; i++) {
		if (!frames[i]->index)
			frames[i]->index =
				1 + profile_add_frame(sampler->profile, &frames[i]->frame);
		indexes[i] = frames[i]->index - 1;
	}
	return depth;
}

static void set_thread(struct stack *stack, const struct kw_stack_key *key)
{
	stack->task.id = key->id;
	/* A task outside our PID namespace has no ids. The idle task is 0 in every namespace. */
	if (!key->id.tid && key->id.start_ns)
		stack->task.id.tid = stack->task.id.pid = NO_ID;
}

static void add_stack(struct profile_state *sampler, const struct kw_stack *counted)
{
	const struct probes *probes = &sampler->context->probes;
	const struct kw_stack_key *key = &counted->key;
	struct profile *profile = sampler->profile;
	autofree char *context = profile->keys & BY(CONTEXT) ? context_name(probes, key) : NULL;
	autofree char *cgroup =
		profile->keys & BY(CGROUP) ? cgroup_reader_path(probes, key->cgroup) : NULL;
	struct stack stack = stack_blank();
	uint32_t frames[MAX_STACK_FRAMES];
	char comm[KW_COMM_LEN + 1] = { 0 };

	stack.comm = memcpy(comm, key->comm, KW_COMM_LEN);
	stack.task.cgroup.path = cgroup;
	stack.context = context;
	stack.class = key->context;
	if (profile->keys & BY(THREAD))
		set_thread(&stack, key);
	if (profile->keys & BY(CPU))
		stack.cpu = key->cpu;
	stack.depth = add_frames(sampler, counted, frames);
	stack.frames = frames;
	counts_add(&profile_add_stack(profile, &stack)[key->event],
		   &(struct count){ counted->samples, counted->period }, 1);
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
	stack_reader_begin(&sampler->stacks);
	for (size_t i = 0; i < batch.count; i++)
		add_stack(sampler, batch.stacks[i]);
	stack_reader_end(&sampler->stacks, batch.until_ns);
	stack_table_return(&context->probes, &batch);
}

/* The profile shares its memory with the rest of the window, but gets at least half. */
static void collector_poll(void *state)
{
	struct profile_state *sampler = state;
	struct snapshot *window = sampler->context->window;
	size_t max_bytes = budget_share() - MIN(snapshot_size(window).bytes, budget_share() / 2);

	drain(sampler);
	if (profile_bytes(sampler->profile) <= max_bytes)
		return;
	stack_reader_clear_cache(&sampler->stacks);
	profile_filter(&sampler->profile, sampler->context->query->filter);
	window->lost[LOSS_FOLDED_SAMPLES] += profile_evict(&sampler->profile, max_bytes);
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
	struct snapshot *window = sampler->context->window;

	drain(sampler);
	stack_reader_clear_cache(&sampler->stacks);
	window->profile = sampler->profile;
	sampler->profile = profile_like(window->profile);
	for (size_t event = 0; event < window->profile->events.count; event++)
		add_losses_of_event(sampler, window, event);
	window->lost[LOSS_MULTIPLEXED] = counters_multiplexed_ns(&sampler->counters) / NS_PER_MS;
	window->lost[LOSS_HOTPLUG] += sampler->paused;
}

static void collector_stop(void *state)
{
	counters_close(&((struct profile_state *)state)->counters);
}

static void collector_symbolize(void *state, struct snapshot *snapshot)
{
	struct profile_state *sampler = state;

	if (!snapshot->profile)
		return;
	symbolize_profile(snapshot, &sampler->context->query->sampling, NULL, NULL);
	sampler->stacks.symbolized_ns = snapshot->end_ns;
}

static void collector_close(void *state)
{
	struct profile_state *sampler = state;

	counters_close(&sampler->counters);
	stack_reader_close(&sampler->stacks);
	profile_free(sampler->profile);
}

const struct collector_ops profile_collector = {
	.open = collector_open,
	.poll = collector_poll,
	.end_window = collector_end_window,
	.stop = collector_stop,
	.symbolize = collector_symbolize,
	.close = collector_close,
};
