#include "perfdata/profiler.h"

#include "model/snapshot.h"
#include "perfdata/chain.h"
#include "symbols/symbolize.h"
#include "util/budget.h"
#include "util/pool.h"

#define BATCH_SAMPLES 256
#define BATCH_BYTES (128 << 10) /* more than any record */
#define MEMO_BITS 12

/* Shares of the memory budget for all shards together. Nothing else is large while they fill. */
#define SHARD_BUDGET_SHARES 2

struct tagged_sample {
	struct stack keys;
	struct chain chain;
	uint64_t period;
	size_t event;
};

struct sample_batch {
	size_t count;
	size_t nr_bytes;
	size_t nr_layouts;
	struct tagged_sample samples[BATCH_SAMPLES];
	struct layout *layouts[2 * BATCH_SAMPLES];
	uint8_t bytes[BATCH_BYTES]; /* of the chains and dumps */
};

/* The samples that one thread has counted, and its direct-mapped cache of frames. */
struct shard {
	struct profile *profile;
	uint64_t folded_samples;
	struct dump_cache rules;
	struct memo {
		struct place place;
		uint32_t frame; /* 1 + the index in the profile */
	} memos[1 << MEMO_BITS];
};

struct profiler {
	struct perf_sideband *sideband;
	const struct sampling *sampling;
	struct profile model;
	bool lacks_chains;
	struct sample_batch *batch; /* being filled; or NULL */
	uint64_t batches;
	struct pool *pool;
	struct shard **shards; /* NULL for a thread that has counted nothing */
	size_t nr_shards;
	struct snapshot *window; /* while it is being symbolized */
};

static uint32_t frame_at(struct shard *shard, struct place place)
{
	uint64_t hash = ((uintptr_t)place.object ^ place.offset) * GOLDEN_RATIO_64;
	struct memo *memo = &shard->memos[hash >> (64 - MEMO_BITS)];

	if (!memo->frame || memo->place.object != place.object ||
	    memo->place.offset != place.offset) {
		struct frame frame = place_frame(place);

		*memo = (struct memo){ place, 1 + profile_add_frame(shard->profile, &frame) };
	}
	return memo->frame - 1;
}

static void count_sample(struct shard *shard, struct dump_tables *tables,
			 const struct tagged_sample *sample)
{
	struct place places[CHAIN_MAX_PLACES];
	uint32_t frames[CHAIN_MAX_PLACES];
	struct stack stack = sample->keys;

	stack.depth = chain_places(&sample->chain, tables, &shard->rules, places);
	stack.frames = frames;
	for (size_t i = 0; i < stack.depth; i++)
		frames[i] = frame_at(shard, places[i]);
	counts_add(&profile_add_stack(shard->profile, &stack)[sample->event],
		   &(struct count){ 1, sample->period }, 1);
}

/* Eviction gives the frames new indexes. */
static void limit_shard(struct shard *shard, size_t max_bytes)
{
	if (profile_bytes(shard->profile) <= max_bytes)
		return;
	shard->folded_samples += profile_evict(&shard->profile, max_bytes);
	memset(shard->memos, 0, sizeof(shard->memos));
}

static void count_batch(void *job, size_t worker, void *context)
{
	struct profiler *profiler = context;
	struct shard **shard = &profiler->shards[worker];
	struct sample_batch *batch = job;

	if (!*shard) {
		*shard = mem_alloc(1, sizeof(**shard));
		(*shard)->profile = profile_like(&profiler->model);
	}
	for (size_t i = 0; i < batch->count; i++)
		count_sample(*shard, &profiler->sideband->dump_tables, &batch->samples[i]);
	limit_shard(*shard, SHARD_BUDGET_SHARES * budget_share() / profiler->nr_shards);
	for (size_t i = 0; i < batch->nr_layouts; i++)
		layout_put(batch->layouts[i]);
	free(batch);
}

unsigned int profiler_keys(const struct attrs *attrs)
{
	uint64_t fields = UINT64_MAX; /* those that every counted event has */

	for (size_t i = 0; i < attrs->count; i++)
		fields &= attrs->at[i]->column ? attrs->at[i]->perf.sample_type : UINT64_MAX;
	return BY(SRCLINE) | BY(THREAD) | (fields & PERF_SAMPLE_CPU ? BY(CPU) : 0) |
	       (fields & PERF_SAMPLE_CGROUP ? BY(CGROUP) : 0);
}

/* The leader of the next event. An event that is not adjacent to its group leads itself. */
static size_t leader_of(const struct perf_events *events, const struct attr *leader)
{
	bool adjacent =
		events->count && events->at[events->count - 1].leader + 1U == leader->column;

	return adjacent ? leader->column - 1 : events->count;
}

static void add_event(struct profiler *profiler, const struct attrs *attrs, const struct attr *attr)
{
	struct perf_events *events = &profiler->model.events;
	size_t leader = leader_of(events, attrs->at[attr->leader]);
	struct perf_event *event = &events->at[events->count++];
	const struct perf_event_attr *perf = &attr->perf;

	*event = (struct perf_event){ .type = perf->type,
				      .config = perf->config,
				      .period = perf->freq ? 0 : perf->sample_period,
				      .frequency = perf->freq ? perf->sample_freq : 0,
				      .leader = leader };
	memcpy(event->name, attr->name, sizeof(event->name));
	if (perf_event_is_clock(event) && event->frequency)
		event->period = NS_PER_S / event->frequency;
	if (attr_is_off_cpu(attr)) {
		*event = perf_event_off_cpu();
		event->leader = events->count - 1;
		profiler->sideband->keeps_exited = true;
	}
	profiler->lacks_chains &= !attr_has_chains(attr);
}

struct profiler *profiler_new(const struct attrs *attrs, struct perf_sideband *sideband,
			      const struct query *query)
{
	unsigned int wanted =
		query->optional ? ~(unsigned int)BY(SRCLINE) : query_sample_keys(query);
	struct profiler *profiler =
		mem_new(struct profiler, .sideband = sideband, .sampling = &query->sampling,
			.model.keys = wanted & profiler_keys(attrs), .lacks_chains = true,
			.shards = mem_alloc(pool_threads(), sizeof(struct shard *)),
			.nr_shards = pool_threads());

	for (size_t i = 0; i < attrs->count; i++) {
		size_t column = attrs->at[i]->column;

		if (column > profiler->model.events.count && column <= MAX_PERF_EVENTS)
			add_event(profiler, attrs, attrs->at[i]);
	}
	profiler->model.chains = query->sampling.chains && !profiler->lacks_chains;
	profiler->pool = pool_new(profiler->nr_shards - 1, count_batch, profiler);
	return profiler;
}

static void send_batch(struct profiler *profiler)
{
	if (profiler->batch)
		pool_submit(profiler->pool, profiler->batch);
	profiler->batch = NULL;
}

static struct sample_batch *batch_with_room(struct profiler *profiler, size_t bytes)
{
	struct sample_batch *batch = profiler->batch;

	if (batch && batch->count < BATCH_SAMPLES && batch->nr_bytes + bytes <= BATCH_BYTES)
		return batch;
	send_batch(profiler);
	batch = profiler->batch = mem_check(malloc(sizeof(*batch)));
	batch->count = batch->nr_bytes = batch->nr_layouts = 0;
	profiler->batches++;
	return batch;
}

static const uint8_t *batch_copy(struct sample_batch *batch, const uint8_t *bytes, size_t size)
{
	uint8_t *copy = batch->bytes + batch->nr_bytes;

	batch->nr_bytes += size;
	return size ? memcpy(copy, bytes, size) : copy;
}

/* A batch takes one reference to each layout that its samples use. */
static void get_layout(struct profiler *profiler, struct layout *layout)
{
	if (layout->batch == profiler->batches)
		return;
	layout->batch = profiler->batches;
	layout->refcount++;
	profiler->batch->layouts[profiler->batch->nr_layouts++] = layout;
}

static struct stack keys_of(const struct profiler *profiler, const struct sample *sample,
			    const struct thread *thread)
{
	unsigned int keys = profiler->model.keys;
	struct stack stack = stack_blank();

	stack.comm = thread->comm;
	stack.state = attr_is_off_cpu(sample->attr) ? STATE_ASLEEP : STATE_RUNNING;
	if ((keys & BY(THREAD)) && thread->id.tid >= 0)
		thread_describe(thread, &stack.task);
	if (keys & BY(CPU))
		stack.cpu = MAX(sample->cpu, NO_ID);
	if (keys & BY(CGROUP))
		stack.task.cgroup.path = perf_sideband_cgroup(profiler->sideband, sample->cgroup);
	return stack;
}

/* The off-CPU samples that perf's BPF program writes may have the pid and the tid swapped. */
static const struct thread *thread_of(struct perf_sideband *sideband, const struct sample *sample)
{
	const struct thread *swapped =
		attr_is_off_cpu(sample->attr) ? perf_sideband_find(sideband, sample->pid) : NULL;

	if (swapped && swapped->process->pid == sample->tid)
		return swapped;
	return perf_sideband_thread(sideband, sample->pid, sample->tid);
}

void profiler_add(struct profiler *profiler, const struct sample *sample, const struct attr *attr,
		  uint64_t lost[LOSSES])
{
	const struct thread *thread = thread_of(profiler->sideband, sample);
	struct chain chain = chain_of(profiler->sideband, thread, sample, profiler->model.chains);
	uint64_t fields = sample->attr->perf.sample_type;
	size_t address_bytes = chain.count * sizeof(uint64_t);
	struct stack_dump *dump = &chain.dump;
	struct sample_batch *batch;

	lost[LOSS_MORE_EVENTS] += attr->column > MAX_PERF_EVENTS;
	if (!attr->column || attr->column > MAX_PERF_EVENTS)
		return;
	lost[LOSS_STACK_DUMPS] += chain.end == KW_END_DEPTH && (fields & PERF_SAMPLE_STACK_USER);
	lost[LOSS_BRANCHES] += (fields & PERF_SAMPLE_BRANCH_STACK) != 0;
	batch = batch_with_room(profiler, address_bytes + dump->registers.left + dump->stack.left);
	get_layout(profiler, profiler->sideband->kernel_space.layout);
	get_layout(profiler, thread->process->layout);
	chain.addresses = batch_copy(batch, chain.addresses, address_bytes);
	dump->registers.at = batch_copy(batch, dump->registers.at, dump->registers.left);
	dump->stack.at = batch_copy(batch, dump->stack.at, dump->stack.left);
	batch->samples[batch->count++] =
		(struct tagged_sample){ keys_of(profiler, sample, thread), chain, sample->period,
					attr->column - 1 };
}

static struct profile *merge_shards(struct profiler *profiler, uint64_t *folded_samples)
{
	struct profile *sum = NULL;

	send_batch(profiler);
	pool_wait(profiler->pool);
	for (size_t i = 0; i < profiler->nr_shards; i++) {
		struct shard *shard = profiler->shards[i];

		*folded_samples += shard ? shard->folded_samples : 0;
		if (shard && sum) {
			profile_merge(sum, shard->profile);
			profile_free(shard->profile);
		} else if (shard) {
			sum = shard->profile;
		}
		free(shard);
		profiler->shards[i] = NULL;
	}
	return sum ?: profile_like(&profiler->model);
}

static struct frame prepare(const struct frame *frame, void *context)
{
	struct profiler *profiler = context;

	return frame_prepare(profiler->sideband, frame, profiler->window->lost);
}

void profiler_end_window(struct profiler *profiler, struct snapshot *window)
{
	profiler->window = window;
	window->profile = merge_shards(profiler, &window->lost[LOSS_FOLDED_SAMPLES]);
	window->measured.missing |= profiler->lacks_chains ? MISSING_BIT(MISSING_CHAINS) : 0;
	symbolize_profile(
		window, symbolize_options(profiler->sampling, profiler->sideband->by_frame_pointer),
		prepare, profiler);
	profile_sort(&window->profile);
}

void profiler_free(struct profiler *profiler)
{
	if (!profiler)
		return;
	profile_free(merge_shards(profiler, &(uint64_t){ 0 }));
	pool_free(profiler->pool);
	free(profiler->shards);
	free(profiler);
}
