#include "model/section.h"

#include "data/profile/states.h"
#include "model/query.h"

#include <string.h>

#define SECTION_LOSSES                                                                             \
	(LOSS(FOLDED_SAMPLES) | LOSS(STACK_TABLE) | LOSS(MISSED_SAMPLES) | LOSS(THROTTLED) |       \
	 LOSS(MULTIPLEXED) | LOSS(MAPPINGS) | LOSS(DENIED) | LOSS(FILES) | LOSS(UNWIND_ROOM) |     \
	 LOSS(RUNTIME_NAMES) | LOSS(STACK_DUMPS) | LOSS(BRANCHES) | LOSS(HARDWARE_TRACE) |         \
	 LOSS(MORE_EVENTS) | LOSS(OFF_CPU) | LOSS(UNREAD_STACKS))

/* Equal stacks are summed as they are added, and only eviction drops detail. */
#define section_coalesce NULL
#define section_compact NULL

/* A report groups stacks when it builds its rows; see hist.h. */
#define section_group NULL

static bool section_is_measured(const struct snapshot *snapshot)
{
	return snapshot->profile;
}

static unsigned int section_missing(const struct snapshot *snapshot, const struct query *query)
{
	unsigned int keys, missing;

	if (!(query->sections & SECTION(PROFILE)))
		return 0;
	missing = query->optional ? 0
				  : profile_missing_states(snapshot->profile,
							   sampled_states(&query->sampling));
	if (missing || !snapshot->profile)
		return missing;
	keys = query_sample_keys(query) & ~snapshot->profile->keys;
	return MISSING_IF(keys & BY(SRCLINE), NO_SOURCE_LINES) | MISSING_IF(keys, NO_SAMPLE_KEY);
}

static void section_merge(struct snapshot *into, const struct snapshot *from)
{
	if (!from->profile)
		return;
	into->profile = into->profile ?: profile_like(from->profile);
	profile_merge(into->profile, from->profile);
}

static void section_release(struct snapshot *snapshot)
{
	profile_free(snapshot->profile);
	snapshot->profile = NULL;
}

static struct snapshot_size section_size(const struct snapshot *snapshot)
{
	return (struct snapshot_size){ snapshot->profile->nr_stacks,
				       profile_bytes(snapshot->profile) };
}

static char *section_units(const struct snapshot *snapshot)
{
	return perf_events_text(&snapshot->profile->events);
}

static void section_evict(struct snapshot *snapshot, size_t max_bytes)
{
	snapshot->lost[LOSS_FOLDED_SAMPLES] += profile_evict_to(&snapshot->profile, max_bytes);
}

bool stack_is_overflow(const struct stack *stack)
{
	return strcmp(stack->comm, ROW_OVERFLOW) == 0;
}

bool stack_has_name(const struct stack *stack, const struct filter *filter)
{
	return filter_allows_name(filter, stack_owner(stack)) ||
	       filter_allows_name(filter, stack->context);
}

static bool allows_names(struct stack *stack, const void *filter)
{
	return stack_is_overflow(stack) || (stack_has_name(stack, filter) &&
					    (!filter_picks_containers(filter) ||
					     filter_allows_cgroup(filter, &stack->task.cgroup)));
}

void profile_filter(struct profile **profile, const struct filter *filter)
{
	if (profile_needs_filter(filter))
		profile_adapt(profile, allows_names, filter);
}

static void describe_contexts(struct snapshot *snapshot, const struct filter *filter)
{
	char contexts[64] = "";

	for (enum row_class class = CLASS_IRQ; class <= CLASS_TASK; class ++) {
		if (filter->classes != CLASSES_ALL && (filter->classes & CLASS_BIT(class)))
			snprintf(strchr(contexts, '\0'), sizeof(",workqueue"), "%s%s",
				 *contexts ? "," : "", class_word(class));
	}
	filter_describe_key(snapshot, DIM_CONTEXT, contexts);
}

static void section_filter(struct snapshot *snapshot, const struct filter *filter, bool early)
{
	profile_filter(&snapshot->profile, filter);
	if (!early)
		describe_contexts(snapshot, filter);
}

static bool allows_keys(const struct filter *filter, const struct stack *stack)
{
	bool any_class = !filter->classes || filter->classes == CLASSES_ALL;
	struct task task = stack->task;

	task.process = task.process ?: stack->comm;
	return (any_class || (filter->classes & CLASS_BIT(stack->class))) &&
	       ids_allow(&filter->cpus, stack->cpu) && filter_allows_task(filter, &task);
}

static bool project_stack(struct stack *stack, const void *context)
{
	const struct query *query = context;
	unsigned int keys = query->optional ? ~0U : query->sampling.keys;

	if (!stack_is_overflow(stack) && !allows_keys(query->filter, stack))
		return false;
	task_keep_keys(&stack->task,
		       (keys & ~BY_PROCESS_DETAILS) | (query->keys & BY_PROCESS_DETAILS));
	stack->task.process = keys & BY(THREAD) ? stack->task.process : NULL;
	stack->task.chosen = false;
	stack->cpu = keys & BY(CPU) ? stack->cpu : NO_ID;
	stack->context = keys & BY(CONTEXT) ? stack->context : NULL;
	stack->class = keys & BY(CONTEXT) ? stack->class : CLASS_NONE;
	if (!(query->sections & SECTION(SLEEPS))) {
		stack->call = NULL;
		stack->kind = stack->resource = 0;
	}
	stack->depth = query->sampling.chains ? stack->depth : 1;
	return true;
}

static void section_project(struct snapshot *snapshot, const struct query *query)
{
	const struct sampling *sampling = &query->sampling;

	if (!(query->sections & SECTION(PROFILE)) ||
	    (!sampling->keeps_events &&
	     profile_missing_states(snapshot->profile, sampled_states(sampling)))) {
		section_release(snapshot);
		return;
	}
	profile_choose_states(&snapshot->profile, sampling);
	profile_adapt(&snapshot->profile, project_stack, query);
	snapshot->profile->keys &= query->optional ? ~0U : query->sampling.keys;
	snapshot->profile->chains &= query->sampling.chains;
}

struct stack_update {
	task_updater *update;
	struct names *names;
	void *context;
};

static bool update_stack(struct stack *stack, const void *context)
{
	const struct stack_update *how = context;

	how->update(&stack->task, how->names, how->context);
	return true;
}

/* A task is part of its stack's key, so the stacks are indexed again. */
static void section_update_tasks(struct snapshot *snapshot, task_updater *update, void *context)
{
	if (snapshot->profile->keys & (BY(THREAD) | BY(CGROUP)))
		profile_adapt(&snapshot->profile, update_stack,
			      &(struct stack_update){ update, &snapshot->profile->names, context });
}

static void section_rebase(struct snapshot *snapshot, const char *host, uint64_t shift_ns)
{
	if (host)
		profile_mark_with_host(&snapshot->profile, host);
}

DEFINE_SECTION(profile, false);
