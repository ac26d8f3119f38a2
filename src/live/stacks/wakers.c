#include "live/stacks/wakers.h"

#include "live/tables/sleep_causes.h"
#include "shared/unwind_rules.h"
#include "symbols/proc.h"
#include "util/text.h"

/* The task that was woken must get a CPU within this time. */
#define KEEP_NS (10 * NS_PER_S)

struct waker_entry {
	UT_hash_handle hh;
	uint64_t hash;
	uint64_t added_ns;
	struct kw_stack *stack;
};

void wakers_add(struct wakers *wakers, const struct kw_stack *stack, uint64_t now)
{
	uint64_t hash = stack->hash;
	struct waker_entry *entry = hash_get(wakers->entries, hash, &hash, sizeof(hash));

	entry->added_ns = now;
	entry->stack = entry->stack ?: mem_dup(stack, stack_record_bytes(&stack->key));
}

/* A waker need not be a target, so its mappings may not have been read yet. */
static void read_mappings(struct stack_reader *reader, const struct raw_stack *stack)
{
	if (stack->nr_user && stack->task.pid && *stack->user >= KW_ENDS &&
	    !space_find(spaces_get(&reader->spaces, stack->task.pid),
			stack_reader_address(reader, *stack->user)))
		proc_read_maps(&reader->spaces, stack->task.pid);
}

static bool starts_interrupt(const struct frame *frame)
{
	return frame_is_entry_code(frame) || strstr(frame->name, "sysvec_");
}

/* Drops the frames of tracing at the leaf, and at the root those of an interrupted bystander. */
static size_t trim(struct cached_frame **frames, size_t depth, bool is_interrupt)
{
	size_t first = 0, end;

	while (first < depth && (frame_is_entry_code(&frames[first]->frame) ||
				 (frames[first]->frame.kind == FRAME_KERNEL &&
				  !strcmp(frames[first]->frame.name, ROW_UNKNOWN))))
		first++;
	for (end = first; end < depth && text_compare(frames[end]->frame.name, FRAME_WHOLE);
	     end++) {
		if (is_interrupt && starts_interrupt(&frames[end]->frame))
			break;
	}
	memmove(frames, frames + first, (end - first) * sizeof(struct cached_frame *));
	return end - first;
}

size_t wakers_frames(struct wakers *wakers, struct stack_reader *reader, uint64_t hash,
		     struct cached_frame *frames[MAX_STACK_FRAMES], char **marker)
{
	const struct waker_entry *entry = hash_find(wakers->entries, &hash, sizeof(hash));
	const struct kw_stack *found = entry ? entry->stack : NULL;
	struct sleep waker =
		sleep_name_waker(reader->service->probes, found ? found->key.waker : KW_WAKER_LOST,
				 found ? found->key.comm : NULL, &wakers->names);
	struct raw_stack stack;

	*marker = mem_format(FRAME_WOKEN_BY "%s]", waker.waker);
	if (!found || !(found->key.kernel_frames + found->key.user_frames))
		return 0;
	stack = raw_stack_of(found);
	read_mappings(reader, &stack);
	return trim(frames, stack_reader_frames(reader, &stack, frames),
		    waker.waker_class == CLASS_IRQ || waker.waker_class == CLASS_SOFTIRQ);
}

static void entry_free(struct waker_entry *entry)
{
	free(entry->stack);
	free(entry);
}

void wakers_expire(struct wakers *wakers, uint64_t now)
{
	hash_for_each(entry, wakers->entries) {
		if (entry->added_ns + KEEP_NS < now)
			hash_delete(wakers->entries, entry, entry_free);
	}
	names_free(&wakers->names);
}
