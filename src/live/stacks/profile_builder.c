#include "live/stacks/profile_builder.h"

#include "live/identity/identities.h"
#include "live/tables/cgroup_reader.h"
#include "live/tables/labels.h"
#include "live/tables/sleep_causes.h"

/* A sleeper's stack, a marker, and its waker's stack. */
#define MAX_JOINED_FRAMES (2 * MAX_STACK_FRAMES + 1)

/* The caller frees the result. */
static char *context_name(const struct probes *probes, const struct kw_stack_key *key)
{
	struct label_text text;

	if (key->context == CLASS_NONE || key->context == CLASS_TASK)
		return mem_strdup(class_name(key->context) ?: "idle");
	return mem_format("%s:%s", class_name(key->context),
			  label_row(probes, key->context_row, &text).name);
}

static size_t index_frames(struct profile *profile, struct cached_frame *const *frames,
			   size_t depth, uint32_t *indexes)
{
	for (size_t i = 0; i < depth; i++) {
		if (!frames[i]->index)
			frames[i]->index = 1 + profile_add_frame(profile, &frames[i]->frame);
		indexes[i] = frames[i]->index - 1;
	}
	return depth;
}

static size_t add_waker_frames(struct profile_builder *builder, uint64_t hash, uint32_t *indexes)
{
	struct cached_frame *frames[MAX_STACK_FRAMES];
	autofree char *marker = NULL;
	size_t depth = wakers_frames(&builder->wakers, &builder->reader, hash, frames, &marker);

	indexes[index_frames(builder->profile, frames, depth, indexes)] =
		profile_add_marker(builder->profile, marker);
	return depth + 1;
}

/* A hit's leaf is the function that holds the tracepoint. */
static size_t index_hit_frames(struct profile *profile, struct cached_frame *const *frames,
			       size_t depth, uint32_t *indexes)
{
	size_t leaf = 0;

	while (leaf + 1 < depth && frame_is_bpf_dispatch(&frames[leaf]->frame))
		leaf++;
	return index_frames(profile, frames + leaf, profile->chains ? depth - leaf : 1, indexes);
}

static bool is_hit(const struct profile *profile, const struct kw_stack_key *key)
{
	return key->event < profile->events.count &&
	       perf_event_is_tracepoint(&profile->events.at[key->event]);
}

static size_t add_frames(struct profile_builder *builder, const struct kw_stack *counted,
			 bool has_waker, uint32_t indexes[MAX_JOINED_FRAMES])
{
	struct raw_stack stack = raw_stack_of(counted);
	struct cached_frame *frames[MAX_STACK_FRAMES];
	size_t depth = 0;

	if (builder->profile->chains)
		stack.max_depth = builder->reader.service->probes->config.sampling.depth;
	if (has_waker && stack.nr_user)
		depth = add_waker_frames(builder, stack.user[--stack.nr_user], indexes);
	if (counted->key.event >= KW_EVENT_BY_STATE && !stack.nr_kernel && !stack.nr_user) {
		indexes[depth] = profile_add_marker(builder->profile, FRAME_UNREAD);
		return depth + 1;
	}
	if (stack.nr_kernel && is_hit(builder->profile, &counted->key))
		return index_hit_frames(builder->profile, frames,
					stack_reader_frames(&builder->reader, &stack, frames),
					indexes);
	return depth + index_frames(builder->profile, frames,
				    stack_reader_frames(&builder->reader, &stack, frames),
				    indexes + depth);
}

static void set_thread(struct stack *stack, const struct kw_stack_key *key)
{
	stack->task.id = key->id;
	/* A task outside our PID namespace has no ids. The idle task is 0 in every namespace. */
	if (!key->id.tid && key->id.start_ns)
		stack->task.id.tid = stack->task.id.pid = NO_ID;
}

/* A stack that could not be read has no cause, and neither has that of a work item. */
static void set_sleep(struct profile_builder *builder, struct stack *stack,
		      const struct kw_stack_key *key)
{
	struct kw_sleep_cause cause = { key->waker, key->sleep.call, key->sleep.facts };
	struct sleep sleep;

	if (!key->waker || stack->state != STATE_ASLEEP)
		return;
	sleep = sleep_from_cause(builder->reader.service->probes, cause, key->comm, NULL,
				 &builder->wakers.names);
	stack->call = sleep.call;
	stack->kind = sleep.open ? SLEEP_NONE : sleep.kind;
	stack->resource = sleep.open ? RESOURCE_NONE : sleep.resource;
}

static void add_stack(struct profile_builder *builder, const struct kw_stack *counted,
		      bool has_waker)
{
	const struct probes *probes = builder->reader.service->probes;
	const struct kw_stack_key *key = &counted->key;
	struct profile *profile = builder->profile;
	autofree char *context = profile->keys & BY(CONTEXT) ? context_name(probes, key) : NULL;
	autofree char *cgroup =
		profile->keys & BY(CGROUP) ? cgroup_reader_path(probes, key->cgroup) : NULL;
	bool is_sampled = key->event < KW_EVENT_BY_STATE;
	struct stack stack = stack_blank();
	uint32_t frames[MAX_JOINED_FRAMES];
	char comm[KW_COMM_LEN + 1] = { 0 };

	stack.comm = memcpy(comm, key->comm, KW_COMM_LEN);
	stack.task.cgroup.path = cgroup;
	stack.context = context;
	stack.class = context ? key->context : CLASS_NONE;
	stack.state = is_sampled ? STATE_RUNNING : key->event - KW_EVENT_BY_STATE;
	if (profile->keys & BY(THREAD))
		set_thread(&stack, key);
	if (profile->keys & BY(CPU))
		stack.cpu = key->cpu;
	set_sleep(builder, &stack, key);
	stack.depth = add_frames(builder, counted, has_waker, frames);
	stack.frames = frames;
	identities_describe(probes, &stack.task, key->uid);
	counts_add(&profile_add_stack(
			   profile,
			   &stack)[is_sampled ? key->event : probes->config.sleeps.stack_event],
		   &(struct count){ counted->samples, counted->period }, 1);
}

void profile_builder_add(struct profile_builder *builder, const struct kw_stack *counted)
{
	if (counted->key.event == KW_EVENT_BY_STATE + STATE_RUNNING)
		wakers_add(&builder->wakers, counted, counted->first_ns);
	else
		add_stack(builder, counted,
			  builder->reader.service->probes->config.sleeps.wakers &&
				  counted->key.event == KW_EVENT_BY_STATE + STATE_ASLEEP);
}

void profile_builder_add_parked(struct profile_builder *builder, const struct kw_stack *counted)
{
	add_stack(builder, counted, false);
}
