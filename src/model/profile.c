#include "model/profile.h"

#include "util/hash.h"
#include "util/text.h"

#define STACK_KEY_BYTES offsetof(struct stack, frames)
#define FRAME_KEY_BYTES (offsetof(struct frame, kernel) + sizeof(bool))
#define NOT_MAPPED UINT32_MAX

struct frame_entry {
	UT_hash_handle hh;
	struct frame frame;
	uint32_t index;
};

/* Its counts and then its frames follow it. */
struct stack_entry {
	UT_hash_handle hh;
	struct stack_entry *same_hash;
	uint64_t hash;
	struct stack stack;
};

struct profile *profile_like(const struct profile *model)
{
	struct profile *profile = mem_alloc(1, sizeof(*profile));

	profile->events = model->events;
	profile->keys = model->keys;
	profile->chains = model->chains;
	return profile;
}

static void stack_entries_free(struct stack_entry *entry)
{
	for (struct stack_entry *next; entry; entry = next) {
		next = entry->same_hash;
		free(entry);
	}
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	hash_free(profile->frame_index, free);
	hash_free(profile->stack_index, stack_entries_free);
	free(profile->frames);
	free(profile->stacks);
	names_free(&profile->names);
	free(profile);
}

struct stack stack_blank(void)
{
	return (struct stack){ .tid = ROW_ABSENT, .pid = ROW_ABSENT, .cpu = ROW_ABSENT };
}

const char *stack_owner(const struct stack *stack)
{
	const char *colon = stack->context ? strchr(stack->context, ':') : NULL;

	return colon ? colon + 1 : stack->comm;
}

void frame_pool_strings(struct frame *frame, struct names *names)
{
	frame->name = names_add(names, frame->name);
	frame->object = names_add(names, frame->object);
	frame->build_id = names_add(names, frame->build_id);
	frame->srcline = names_add(names, frame->srcline);
}

uint32_t profile_add_frame(struct profile *profile, const struct frame *frame)
{
	struct frame key = *frame;
	struct frame_entry *entry;

	frame_pool_strings(&key, &profile->names);
	HASH_FIND(hh, profile->frame_index, &key, FRAME_KEY_BYTES, entry);
	if (entry)
		return entry->index;
	entry = mem_alloc(1, sizeof(*entry));
	entry->frame = key;
	entry->index = profile->nr_frames;
	HASH_ADD(hh, profile->frame_index, frame, FRAME_KEY_BYTES, entry);
	*array_push(profile->frames, profile->nr_frames, profile->frames_capacity) = &entry->frame;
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

static struct stack_entry *stack_entry_new(struct profile *profile, const struct stack *key)
{
	size_t frame_bytes = key->depth * sizeof(*key->frames);
	size_t count_bytes = profile->events.count * sizeof(struct count);
	struct stack_entry *entry = mem_alloc(1, sizeof(*entry) + count_bytes + frame_bytes);
	struct stack *stack = &entry->stack;

	*stack = *key;
	stack->counts = (struct count *)(entry + 1);
	stack->frames = memcpy(stack->counts + profile->events.count, key->frames, frame_bytes);
	*array_push(profile->stacks, profile->nr_stacks, profile->stacks_capacity) = stack;
	return entry;
}

struct count *profile_add_stack(struct profile *profile, const struct stack *stack)
{
	struct stack key = *stack;
	struct stack_entry *first, *entry;
	uint64_t hash;

	key.comm = names_add(&profile->names, stack->comm);
	key.host = names_add(&profile->names, stack->host);
	key.cgroup = names_add(&profile->names, stack->cgroup);
	key.context = names_add(&profile->names, stack->context);
	hash = (uint64_t)hash_bytes(&key, STACK_KEY_BYTES) << 32 |
	       hash_bytes(key.frames, key.depth * sizeof(*key.frames));
	HASH_FIND(hh, profile->stack_index, &hash, sizeof(hash), first);
	for (entry = first; entry; entry = entry->same_hash) {
		if (stacks_equal(&entry->stack, &key))
			return entry->stack.counts;
	}
	entry = stack_entry_new(profile, &key);
	entry->hash = hash;
	if (first) {
		entry->same_hash = first->same_hash;
		first->same_hash = entry;
	} else {
		HASH_ADD(hh, profile->stack_index, hash, sizeof(hash), entry);
	}
	return entry->stack.counts;
}

void counts_add(struct count *into, const struct count *from, size_t nr_events)
{
	for (size_t i = 0; i < nr_events; i++) {
		into[i].samples += from[i].samples;
		into[i].period += from[i].period;
	}
}

/* `places` says where the frames of `from` are in `into`, as far as they have been added. */
static void merge_stack(struct profile *into, const struct profile *from, struct stack stack,
			uint32_t *places)
{
	autofree uint32_t *frames = mem_alloc(stack.depth, sizeof(*frames));

	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t *place = &places[stack.frames[i]];

		if (*place == NOT_MAPPED)
			*place = profile_add_frame(into, stack_frame(from, &stack, i));
		frames[i] = *place;
	}
	stack.frames = frames;
	counts_add(profile_add_stack(into, &stack), stack.counts, into->events.count);
}

static void merge_adapted(struct profile *into, const struct profile *from,
			  bool (*adapt)(struct stack *, const void *), const void *context)
{
	autofree uint32_t *places = mem_alloc(from->nr_frames, sizeof(*places));

	memset(places, 0xff, from->nr_frames * sizeof(*places));
	for (size_t i = 0; i < from->nr_stacks; i++) {
		struct stack stack = *from->stacks[i];

		if (!adapt || adapt(&stack, context))
			merge_stack(into, from, stack, places);
	}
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

void profile_adapt(struct profile **profile, bool (*adapt)(struct stack *, const void *),
		   const void *context)
{
	struct profile *old = *profile;

	*profile = profile_select(old, adapt, context);
	profile_free(old);
}

static int compare_frames(const struct frame *a, const struct frame *b)
{
	int order = text_compare(a->name, b->name) ?: COMPARE(a->offset, b->offset);

	order = order ?: text_compare(a->object, b->object);
	order = order ?: text_compare(a->build_id, b->build_id);
	return order ?: text_compare(a->srcline, b->srcline) ?: COMPARE(a->kernel, b->kernel);
}

static int compare_stacks(const void *left, const void *right, void *profile)
{
	const struct stack *a = *(struct stack *const *)left, *b = *(struct stack *const *)right;
	int order = COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->tid, b->tid);

	order = order ?: COMPARE(a->process_start_ns, b->process_start_ns);
	order = order ?: COMPARE(a->pid, b->pid) ?: COMPARE(a->exec_id, b->exec_id);
	order = order ?: text_compare(a->comm, b->comm) ?: text_compare(a->host, b->host);
	order = order ?: text_compare(a->cgroup, b->cgroup) ?: text_compare(a->context, b->context);
	order = order ?: COMPARE(a->cpu, b->cpu) ?: COMPARE(a->depth, b->depth);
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
	if ((*profile)->nr_stacks)
		qsort_r((*profile)->stacks, (*profile)->nr_stacks, sizeof(struct stack *),
			compare_stacks, *profile);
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
	uint64_t whole = 0;

	for (size_t i = 0; i < profile->nr_stacks; i++) {
		const struct stack *stack = profile->stacks[i];

		whole += stack_frame(profile, stack, stack->depth - 1)->object
				 ? stack->counts->samples
				 : 0;
	}
	return percent_of(whole, profile_total(profile, 0).samples);
}

struct count profile_total(const struct profile *profile, size_t event)
{
	struct count total = { 0 };

	for (size_t i = 0; i < profile->nr_stacks; i++)
		counts_add(&total, &profile->stacks[i]->counts[event], 1);
	return total;
}
