#include "data/profile/hist.h"

#include "data/profile/states.h"
#include "util/hash.h"
#include "util/text.h"

#include <inttypes.h>

#define PATHS_PER_STACK 2
#define MIN_PATHS_AT_ONCE 65536

/* Three words for each key of the report, and zeros for the others. */
struct hist_id {
	uint64_t words[DIMENSIONS][3];
};

/* One allocation holds the struct, then its counts, then its id. */
struct hist_slot {
	struct hist_entry entry;
	UT_hash_handle hh;
	const struct stack *last; /* so that a stack counts once, however often it recurs */
	size_t nr_stacks;
	struct call_path *paths; /* only while its tree is about to be built */
	size_t nr_paths;
};

/* A cache for each frame: the row that it was last counted in, and for which stack. */
struct hist_memo {
	const struct stack *stack;
	struct hist_slot *slot;
};

bool hist_has_key(const struct hist_spec *spec, enum dimension key)
{
	for (size_t i = 0; i < spec->nr_keys; i++) {
		if (spec->keys[i] == key)
			return true;
	}
	return false;
}

unsigned int hist_needs(const struct hist_spec *spec)
{
	unsigned int all = spec->chain_key == CHAIN_SRCLINE ? BY(SRCLINE) : 0;

	for (size_t i = 0; i < spec->nr_keys; i++)
		all |= dimensions[spec->keys[i]].sample_keys;
	return all;
}

static struct hist_id id_of(const struct hist_spec *spec, const struct stack *stack,
			    const struct frame *frame)
{
	struct keys keys = stack_keys(stack, frame);
	struct hist_id id = { 0 };

	for (size_t i = 0; i < spec->nr_keys; i++) {
		struct dimension_value value = dimensions[spec->keys[i]].value(&keys);

		id.words[i][0] = (uintptr_t)value.text;
		id.words[i][1] = value.id;
		id.words[i][2] = value.start_ns;
	}
	return id;
}

static struct hist_slot *slot_new(const struct hist_spec *spec, size_t id_size)
{
	struct hist_slot *slot =
		mem_alloc(1, sizeof(*slot) + 2 * spec->nr_events * sizeof(struct count) + id_size);

	slot->entry.self = (struct count *)(slot + 1);
	slot->entry.children = slot->entry.self + spec->nr_events;
	return slot;
}

static struct hist_slot *find_slot(struct hist *hist, const struct stack *stack, size_t from_leaf)
{
	const struct frame *frame = stack_frame(hist->profile, stack, from_leaf);
	struct hist_id id = id_of(&hist->spec, stack, frame);
	size_t size = hist->spec.nr_keys * sizeof(id.words[0]);
	struct hist_slot *slot = hash_find(hist->index, &id, size);

	if (!slot) {
		size_t events = hist->spec.nr_events;

		slot = slot_new(&hist->spec, size);
		slot->entry.stack = stack;
		slot->entry.frame = frame;
		memcpy(slot->entry.children + events, &id, size);
		HASH_ADD_KEYPTR(hh, hist->index, slot->entry.children + events, size, slot);
		*array_push(hist->entries, hist->count) = &slot->entry;
	}
	return slot;
}

/* Stacks that follow one another mostly have the same keys, and share most of their frames. */
static struct hist_slot *slot_for(struct hist *hist, const struct stack *stack, size_t from_leaf)
{
	struct hist_memo *memo = &hist->memos[stack->frames[from_leaf]];

	if (memo->stack && memcmp(memo->stack, stack, offsetof(struct stack, depth)) == 0)
		return memo->slot;
	memo->stack = stack;
	memo->slot = hist_filter_allows(&hist->spec.filter, hist->allowed, stack, from_leaf)
			     ? find_slot(hist, stack, from_leaf)
			     : hist->sink;
	return memo->slot;
}

static bool has_samples(const struct count *counts, size_t nr_events)
{
	for (size_t i = 0; i < nr_events; i++) {
		if (counts[i].samples)
			return true;
	}
	return false;
}

static void add_stack(struct hist *hist, const struct stack *stack)
{
	const struct count *counts = stack->counts + hist->spec.first_event;

	if (!has_samples(counts, hist->spec.nr_events))
		return;
	for (size_t i = 0; i < (hist->spec.children ? stack->depth : 1); i++) {
		struct hist_slot *slot = slot_for(hist, stack, i);

		if (!i)
			counts_add(slot->entry.self, counts, hist->spec.nr_events);
		if (slot == hist->sink)
			continue;
		if (slot->last != stack) {
			counts_add(slot->entry.children, counts, hist->spec.nr_events);
			slot->nr_stacks++;
		}
		if (task_compare_as_namer(&stack->task.id, &slot->entry.stack->task.id) >= 0)
			slot->entry.stack = stack;
		slot->last = stack;
	}
}

const struct count *hist_weight(const struct hist *hist, const struct hist_entry *entry)
{
	return hist->spec.children ? entry->children : entry->self;
}

/* Of two entries of equal weight the caller comes first. It is the one with less self time. */
static int compare_entries(const void *left, const void *right, void *argument)
{
	const struct hist_entry *a = *(struct hist_entry *const *)left;
	const struct hist_entry *b = *(struct hist_entry *const *)right;
	const struct hist *hist = argument;
	int order = 0;

	for (size_t i = 0; !order && i < hist->spec.nr_events; i++)
		order = COMPARE(hist_weight(hist, b)[i].period, hist_weight(hist, a)[i].period);
	order = order ?: COMPARE(a->self->period, b->self->period);
	order = order ?: text_compare(a->stack->comm, b->stack->comm);
	return order ?: text_compare(a->frame->name, b->frame->name);
}

struct hist hist_build(const struct profile *profile, const struct hist_spec *spec)
{
	struct hist hist = { .profile = profile, .spec = *spec };

	hist.memos = mem_alloc(profile->nr_frames, sizeof(*hist.memos));
	hist.allowed = hist_filter_frames(&spec->filter, profile);
	hist.sink = slot_new(spec, 0);
	hist.hidden = hist.sink->entry.self;
	for (size_t i = 0; i < profile->nr_stacks; i++)
		add_stack(&hist, profile->stacks[i]);
	if (hist.count)
		qsort_r(hist.entries, hist.count, sizeof(struct hist_entry *), compare_entries,
			&hist);
	return hist;
}

static void add_path(struct hist_slot *slot, const struct stack *stack, struct call_path path)
{
	if (slot->paths && slot->last != stack)
		slot->paths[slot->nr_paths++] = path;
	slot->last = stack;
}

/* The leaf's row gets the whole chain, and a caller's the chain from that caller on. */
static void add_paths(struct hist *hist, const struct stack *stack)
{
	bool callers_first = hist->spec.callers_first;
	struct call_path path = { .labels = hist->chain_labels,
				  .first = stack->frames + (callers_first ? stack->depth - 1 : 0),
				  .count = &stack->counts[hist->spec.first_event],
				  .length = stack->depth,
				  .step = callers_first ? -1 : 1 };

	if (!path.count->samples)
		return;
	add_path(slot_for(hist, stack, 0), stack, path);
	for (; hist->spec.children && path.length; path.length--, path.first += path.step)
		add_path(slot_for(hist, stack, path.first - stack->frames), stack, path);
}

/* What a task waits for is a matter of the line, so a runtime's frames then have theirs. */
const char *hist_label(struct hist *hist, const struct frame *frame)
{
	autofree char *label = NULL;

	if (frame->runtime)
		label = frame_label(frame,
				    hist->spec.chain_key != CHAIN_FUNCTION ||
					    !(profile_states(hist->profile) & STATE(RUNNING)));
	else if (hist->spec.chain_key == CHAIN_ADDRESS && frame->object)
		label = mem_format("%s 0x%" PRIx64, frame->name, frame->offset);
	else if (hist->spec.chain_key == CHAIN_SRCLINE && frame->srcline)
		label = mem_format("%s %s", frame->name, frame->srcline);
	return label ? names_add(&hist->labels, label) : frame->name;
}

/*
 * Gathers the paths of only a few entries at a time. A stack is in the tree of each of its callers,
 * so all paths at once would take far more memory than the stacks.
 */
static void gather_paths(struct hist *hist, size_t first, size_t count)
{
	const struct profile *profile = hist->profile;
	size_t room = MAX(PATHS_PER_STACK * profile->nr_stacks, MIN_PATHS_AT_ONCE);

	for (hist->end_with_paths = first; hist->end_with_paths < count; hist->end_with_paths++) {
		struct hist_slot *slot = (struct hist_slot *)hist->entries[hist->end_with_paths];

		if (slot->nr_stacks > room)
			break;
		room -= slot->nr_stacks;
		slot->paths = mem_alloc(slot->nr_stacks, sizeof(*slot->paths));
		slot->last = NULL;
	}
	for (size_t i = 0; i < profile->nr_stacks; i++)
		add_paths(hist, profile->stacks[i]);
}

struct call_node hist_tree(struct hist *hist, size_t entry, size_t count, uint64_t min_period)
{
	struct hist_slot *slot = (struct hist_slot *)hist->entries[entry];
	const struct profile *profile = hist->profile;
	struct call_node tree;

	if (!hist->chain_labels) {
		hist->chain_labels = mem_alloc(profile->nr_frames, sizeof(*hist->chain_labels));
		for (size_t i = 0; i < profile->nr_frames; i++)
			hist->chain_labels[i] = hist_label(hist, profile->frames[i]);
	}
	if (entry == hist->end_with_paths)
		gather_paths(hist, entry, count);
	tree = calltree_build(slot->paths, slot->nr_paths, min_period);
	free(slot->paths);
	slot->paths = NULL;
	return tree;
}

void hist_release(struct hist *hist)
{
	hash_free(hist->index, free);
	free(hist->entries);
	free(hist->memos);
	free(hist->allowed);
	free(hist->sink);
	free(hist->chain_labels);
	names_free(&hist->labels);
}
