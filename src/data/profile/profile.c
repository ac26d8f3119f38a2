#include "data/profile/profile.h"

#include "util/hash.h"
#include "util/text.h"

#define STACK_KEY_BYTES (offsetof(struct stack, depth) + sizeof(uint32_t))
#define FRAME_KEY_BYTES (offsetof(struct frame, kind) + sizeof(enum frame_kind))
#define NOT_MAPPED UINT32_MAX
#define MIN_INDEX_SIZE 64

/* Estimates: a frame with its strings and report row; a stack's list, index and heap entries. */
#define FRAME_BYTES 512
#define STACK_OVERHEAD_BYTES 48

struct frame_entry {
	UT_hash_handle hh;
	struct frame frame;
	uint32_t index;
};

struct profile *profile_like(const struct profile *model)
{
	return mem_new(struct profile, model->events, model->keys, .chains = model->chains);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	hash_free(profile->frame_index, free);
	for (size_t i = 0; i < profile->nr_stacks; i++)
		free((void *)profile->stacks[i]);
	free(profile->stack_index);
	free(profile->frames);
	free(profile->stacks);
	names_free(&profile->names);
	free(profile);
}

struct stack stack_blank(void)
{
	return (struct stack){ .task.id = NO_TASK_ID, .cpu = NO_ID };
}

const char *stack_owner(const struct stack *stack)
{
	const char *colon = stack->context ? strchr(stack->context, ':') : NULL;

	return colon ? colon + 1 : stack->comm;
}

uint32_t profile_add_frame(struct profile *profile, const struct frame *frame)
{
	struct frame key = *frame;
	struct frame_entry *entry;

	frame_pool_strings(&key, &profile->names);
	entry = hash_find(profile->frame_index, &key, FRAME_KEY_BYTES);
	if (entry)
		return entry->index;
	entry = mem_alloc(1, sizeof(*entry));
	entry->frame = key;
	entry->index = profile->nr_frames;
	HASH_ADD(hh, profile->frame_index, frame, FRAME_KEY_BYTES, entry);
	*array_push(profile->frames, profile->nr_frames) = &entry->frame;
	return entry->index;
}

uint32_t profile_add_marker(struct profile *profile, const char *name)
{
	return profile_add_frame(profile, &(struct frame){ .name = name });
}

static bool stacks_equal(const struct stack *a, const struct stack *b)
{
	return memcmp(a, b, STACK_KEY_BYTES) == 0 &&
	       memcmp(a->frames, b->frames, a->depth * sizeof(*a->frames)) == 0;
}

/* One allocation holds the struct, then its counts, then its frames. */
static size_t stack_size(const struct profile *profile, const struct stack *stack)
{
	return sizeof(*stack) + profile->events.count * sizeof(struct count) +
	       stack->depth * sizeof(*stack->frames);
}

static void grow_index(struct profile *profile)
{
	size_t size = MAX(2 * profile->index_size, MIN_INDEX_SIZE);
	uint64_t *index = mem_alloc(size, sizeof(*index));

	for (size_t i = 0; i < profile->index_size; i++) {
		size_t at = (profile->stack_index[i] >> 32) & (size - 1);

		while (profile->stack_index[i] && index[at])
			at = (at + 1) & (size - 1);
		index[at] = index[at] ?: profile->stack_index[i];
	}
	free(profile->stack_index);
	profile->stack_index = index;
	profile->index_size = size;
}

/* Returns the index entry of the stack, or the empty entry where it belongs. */
static uint64_t *find_stack(const struct profile *profile, const struct stack *key, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		uint64_t *entry = &profile->stack_index[at & (profile->index_size - 1)];

		if (!*entry || (*entry >> 32 == hash &&
				stacks_equal(profile->stacks[(uint32_t)*entry - 1], key)))
			return entry;
	}
}

/* Reuses or frees `spare`, which may be NULL. Freed memory would stay in another thread's arena. */
static struct count *add_stack(struct profile *profile, struct stack key, void *spare)
{
	size_t count_bytes = profile->events.count * sizeof(struct count);
	struct stack *stack;
	uint64_t *entry;
	uint32_t hash;

	key.comm = names_add(&profile->names, key.comm);
	key.host = names_add(&profile->names, key.host);
	task_pool_strings(&key.task, &profile->names);
	key.context = names_add(&profile->names, key.context);
	key.call = names_add(&profile->names, key.call);
	hash = hash_bytes(&key, STACK_KEY_BYTES) ^
	       hash_bytes(key.frames, key.depth * sizeof(*key.frames));
	if (4 * profile->nr_stacks >= 3 * profile->index_size)
		grow_index(profile);
	entry = find_stack(profile, &key, hash);
	if (*entry) {
		free(spare);
		return profile->stacks[(uint32_t)*entry - 1]->counts;
	}
	stack = mem_check(realloc(spare, stack_size(profile, &key)));
	*stack = key;
	stack->counts = memset(stack + 1, 0, count_bytes);
	stack->frames = memcpy((char *)stack->counts + count_bytes, key.frames,
			       key.depth * sizeof(*key.frames));
	*array_push(profile->stacks, profile->nr_stacks) = stack;
	*entry = (uint64_t)hash << 32 | profile->nr_stacks;
	profile->stack_bytes += stack_size(profile, stack) + STACK_OVERHEAD_BYTES;
	return stack->counts;
}

struct count *profile_add_stack(struct profile *profile, const struct stack *stack)
{
	return add_stack(profile, *stack, NULL);
}

void counts_add(struct count *into, const struct count *from, size_t nr_events)
{
	for (size_t i = 0; i < nr_events; i++) {
		into[i].samples += from[i].samples;
		into[i].period += from[i].period;
	}
}

/* Translates the frame indexes of one profile's stacks to those of another profile. */
struct mapper {
	struct profile *into;
	const struct profile *from;
	bool (*adapt)(struct stack *, const void *); /* or NULL */
	const void *context;
	uint32_t *indexes; /* for each frame of `from`, its index in `into` or NOT_MAPPED */
	uint32_t *frames;
};

static struct mapper mapper_new(struct profile *into, const struct profile *from,
				bool (*adapt)(struct stack *, const void *), const void *context)
{
	uint32_t *indexes = mem_alloc(from->nr_frames, sizeof(*indexes));

	memset(indexes, 0xff, from->nr_frames * sizeof(*indexes));
	return (struct mapper){ into, from, adapt, context, .indexes = indexes };
}

static void mapper_release(struct mapper *mapper)
{
	free(mapper->indexes);
	free(mapper->frames);
}

static bool map_stack(struct stack *stack, void *context)
{
	struct mapper *mapper = context;

	if (mapper->adapt && !mapper->adapt(stack, mapper->context))
		return false;
	mapper->frames = mem_grow(mapper->frames, stack->depth, sizeof(uint32_t));
	for (size_t i = 0; i < stack->depth; i++) {
		uint32_t *index = &mapper->indexes[stack->frames[i]];

		if (*index == NOT_MAPPED)
			*index = profile_add_frame(mapper->into,
						   stack_frame(mapper->from, stack, i));
		mapper->frames[i] = *index;
	}
	stack->frames = mapper->frames;
	return true;
}

static void merge_adapted(struct profile *into, const struct profile *from,
			  bool (*adapt)(struct stack *, const void *), const void *context)
{
	struct mapper mapper = mapper_new(into, from, adapt, context);

	for (size_t i = 0; i < from->nr_stacks; i++) {
		struct stack stack = *from->stacks[i];

		if (map_stack(&stack, &mapper))
			counts_add(profile_add_stack(into, &stack), stack.counts,
				   into->events.count);
	}
	mapper_release(&mapper);
}

void profile_merge(struct profile *into, const struct profile *from)
{
	into->keys &= from->keys;
	merge_adapted(into, from, NULL, NULL);
}

struct profile *profile_select(const struct profile *profile,
			       bool (*adapt)(struct stack *, const void *), const void *context)
{
	struct profile *selected = profile_like(profile);

	merge_adapted(selected, profile, adapt, context);
	return selected;
}

void profile_convert(struct profile *into, struct profile *from,
		     bool (*convert)(struct stack *, void *), void *context)
{
	free(from->stack_index);
	from->stack_index = NULL;
	for (size_t i = 0; i < from->nr_stacks; i++) {
		struct stack stack = *from->stacks[i];
		struct count counts[MAX_PERF_EVENTS];

		if (!convert(&stack, context)) {
			free((void *)from->stacks[i]);
			continue;
		}
		memcpy(counts, stack.counts, into->events.count * sizeof(*counts));
		counts_add(add_stack(into, stack, (void *)from->stacks[i]), counts,
			   into->events.count);
	}
	from->nr_stacks = 0;
	profile_free(from);
}

void profile_adapt_into(struct profile *into, struct profile *from,
			bool (*adapt)(struct stack *, const void *), const void *context)
{
	struct mapper mapper = mapper_new(into, from, adapt, context);

	profile_convert(into, from, map_stack, &mapper);
	mapper_release(&mapper);
}

void profile_adapt(struct profile **profile, bool (*adapt)(struct stack *, const void *),
		   const void *context)
{
	struct profile *into = profile_like(*profile);

	profile_adapt_into(into, *profile, adapt, context);
	*profile = into;
}

void profile_order_stacks(struct profile *profile,
			  int (*compare)(const void *, const void *, void *), void *context)
{
	if (profile->nr_stacks)
		qsort_r(profile->stacks, profile->nr_stacks, sizeof(struct stack *), compare,
			context);
}

size_t profile_bytes(const struct profile *profile)
{
	return profile->stack_bytes + profile->nr_frames * FRAME_BYTES;
}

size_t profile_stacks_within(const struct profile *profile, size_t bytes)
{
	autofree bool *is_counted = mem_alloc(profile->nr_frames, sizeof(*is_counted));
	size_t count = 0;

	for (size_t sum = 0; count < profile->nr_stacks; count++) {
		const struct stack *stack = profile->stacks[count];

		sum += stack_size(profile, stack) + STACK_OVERHEAD_BYTES;
		for (size_t i = 0; i < stack->depth; i++) {
			sum += is_counted[stack->frames[i]] ? 0 : FRAME_BYTES;
			is_counted[stack->frames[i]] = true;
		}
		if (sum > bytes)
			break;
	}
	return count;
}

static int compare_frames(const struct frame *a, const struct frame *b)
{
	int order = text_compare(a->name, b->name) ?: COMPARE(a->offset, b->offset);

	order = order ?: text_compare(a->object, b->object);
	order = order ?: text_compare(a->build_id, b->build_id);
	return order ?: text_compare(a->srcline, b->srcline) ?: COMPARE(a->kind, b->kind);
}

static int compare_stacks(const void *left, const void *right, void *profile)
{
	const struct stack *a = *(struct stack *const *)left, *b = *(struct stack *const *)right;
	int order = COMPARE(a->task.id.start_ns, b->task.id.start_ns)
			    ?: COMPARE(a->task.id.tid, b->task.id.tid);

	order = order ?: COMPARE(a->task.id.process_start_ns, b->task.id.process_start_ns);
	order = order ?: COMPARE(a->task.id.pid, b->task.id.pid) ?: COMPARE(a->task.id.exec_id, b->task.id.exec_id);
	order = order ?: text_compare(a->comm, b->comm) ?: text_compare(a->host, b->host);
	order = order ?: task_compare_memberships(&a->task, &b->task) ?: text_compare(a->context, b->context);
	order = order ?: COMPARE(a->cpu, b->cpu) ?: COMPARE(a->state, b->state);
	order = order ?: text_compare(a->call, b->call) ?: COMPARE(a->kind, b->kind);
	order = order ?: COMPARE(a->resource, b->resource);
	order = order ?: text_compare(a->task.process, b->task.process) ?: COMPARE(a->depth, b->depth);
	for (size_t i = 0; !order && i < a->depth; i++) {
		if (a->frames[i] != b->frames[i])
			order = compare_frames(stack_frame(profile, a, i),
					       stack_frame(profile, b, i));
	}
	return order;
}

/* The copy numbers the frames in the order of their first use. */
void profile_sort(struct profile **profile)
{
	profile_order_stacks(*profile, compare_stacks, *profile);
	profile_adapt(profile, NULL, NULL);
}

static bool mark_stack(struct stack *stack, const void *host)
{
	stack->host = stack->host ?: host;
	return true;
}

void profile_mark_with_host(struct profile **profile, const char *host)
{
	profile_adapt(profile, mark_stack, host);
}

double profile_whole_percent(const struct profile *profile)
{
	struct count whole = { 0 }, all = profile_total(profile, 0);

	pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
		if (stack_frame(profile, stack, stack->depth - 1)->object)
			counts_add(&whole, stack->counts, 1);
	}
	return perf_event_has_sleeps(profile->events.at) ? percent_of(whole.period, all.period)
							 : percent_of(whole.samples, all.samples);
}

struct count profile_total(const struct profile *profile, size_t event)
{
	struct count total = { 0 };

	for (size_t i = 0; i < profile->nr_stacks; i++)
		counts_add(&total, &profile->stacks[i]->counts[event], 1);
	return total;
}

uint32_t profile_max_depth(const struct profile *profile)
{
	uint32_t depth = 0;

	pointers_for_each(stack, profile->stacks, profile->nr_stacks)
		depth = MAX(depth, stack->depth);
	return depth;
}
