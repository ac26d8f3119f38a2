#include "live/stacks/frame_resolver.h"

#include "shared/unwind_rules.h"
#include "symbols/proc.h"
#include "util/hash.h"
#include "util/text.h"

/* The padding before a function, which its own first address less one falls in. */
#define PADDING_PREFIX "__pfx_"
#define CHECKED_PADDING_PREFIX "__cfi_"

struct place_key {
	struct object *object; /* NULL for the kernel */
	uint64_t offset;
};

struct place {
	UT_hash_handle hh;
	struct place_key key;
	uint32_t frame;
};

static uint32_t add_kernel_frame(const struct frame_resolver *places, uint64_t address)
{
	autofree char *text = mem_strdup(probes_name_address(places->probes, address));
	struct frame frame = { .name = text, .object = KERNEL_OBJECT, .kind = FRAME_KERNEL };
	char *plus = strchr(text, '+'), *module = strchr(text, '[');

	/* The bare address would tell whoever reads the report where the kernel is loaded. */
	if (!plus) {
		frame.name = ROW_UNKNOWN;
		return profile_add_frame(places->profile, &frame);
	}
	*plus = '\0';
	if (text_starts_with(text, PADDING_PREFIX) ||
	    text_starts_with(text, CHECKED_PADDING_PREFIX))
		frame.name += strlen(PADDING_PREFIX);
	else
		frame.offset = strtoull(plus + 1, NULL, 16);
	if (module || text_starts_with(text, "bpf_prog_"))
		frame.object = module ?: BPF_OBJECT;
	return profile_add_frame(places->profile, &frame);
}

static uint32_t add_frame(const struct frame_resolver *places, struct place_key key)
{
	struct frame frame = { .offset = key.offset, .unsymbolized = key.object };

	if (!key.object)
		return add_kernel_frame(places, key.offset);
	key.object->used_ns = clock_ns(CLOCK_MONOTONIC);
	if (key.object->kind == OBJECT_PROGRAM)
		frame = (struct frame){ .name = key.object->path,
					.object = BPF_OBJECT,
					.offset = key.offset,
					.kind = FRAME_KERNEL };
	return profile_add_frame(places->profile, &frame);
}

static uint32_t frame_at(struct frame_resolver *places, struct object *object, uint64_t offset)
{
	struct place_key key = { object, offset };
	struct place *place;

	HASH_FIND(hh, places->known, &key, sizeof(key), place);
	if (!place) {
		place = mem_alloc(1, sizeof(*place));
		place->key = key;
		place->frame = add_frame(places, key);
		HASH_ADD(hh, places->known, key, sizeof(key), place);
	}
	return place->frame;
}

/* A return address is after its call, and perhaps already in the next function or line. */
static uint64_t address_in(const __u64 *addresses, size_t index)
{
	return addresses[index] - (index > 0);
}

static uint32_t *add_kernel_part(struct frame_resolver *places, const struct kw_stack *stack,
				 uint32_t *end)
{
	const struct space *programs = spaces_get(places->spaces, KERNEL_PID);

	for (size_t i = 0; i < stack->key.kernel_frames; i++) {
		uint64_t address = address_in(stack->frames, i);
		const struct mapping *program = space_find(programs, address);

		*end++ = program && program->object
				 ? frame_at(places, program->object, address - program->start)
				 : frame_at(places, NULL, address);
	}
	if (places->profile->chains &&
	    stack->key.kernel_frames == places->probes->config.sampling.depth)
		*end++ = profile_add_marker(places->profile, FRAME_TRUNCATED);
	return end;
}

static const char *ending_of(const struct frame_resolver *places, const __u64 *addresses,
			     size_t *count)
{
	static const char *const endings[KW_ENDS] = {
		[KW_END_WHOLE] = FRAME_WHOLE,	    [KW_END_NO_TABLE] = FRAME_NO_TABLE,
		[KW_END_NO_RULE] = FRAME_NO_RULE,   [KW_END_BAD_STACK] = FRAME_BAD_STACK,
		[KW_END_NO_STACK] = FRAME_NO_STACK, [KW_END_DEPTH] = FRAME_TRUNCATED
	};
	const struct kw_config *config = &places->probes->config;

	if (*count && addresses[*count - 1] < KW_ENDS &&
	    (*count > 1 ? config->unwind : *addresses == KW_END_NO_STACK))
		return endings[addresses[--*count]];
	if (!config->unwind && places->profile->chains && *count == config->sampling.depth)
		return FRAME_TRUNCATED;
	return NULL;
}

/* Past an address that is not code, a walk by frame pointers was following some other data. */
static uint32_t *add_user_part(struct frame_resolver *places, const struct kw_stack *stack,
			       uint32_t *end)
{
	const __u64 *addresses = stack->frames + stack->key.kernel_frames;
	struct space *space = spaces_get(places->spaces, (int)stack->key.id.pid);
	size_t count = stack->key.user_frames;
	const char *ending = ending_of(places, addresses, &count);

	for (size_t i = 0; i < count; i++) {
		uint64_t address = address_in(addresses, i);
		struct mapping *mapping = stack->key.id.pid ? space_find(space, address) : NULL;

		if (!mapping && (!i || places->probes->config.unwind))
			*end++ = profile_add_marker(places->profile, ROW_UNKNOWN);
		if (!mapping && space->denied)
			places->spaces->denied += MAX(stack->samples, 1);
		if (!mapping)
			return end;
		*end++ = frame_at(
			places,
			proc_hold(places->spaces, space, mapping, stack->key.id.process_start_ns),
			mapping->object ? address - mapping->start + mapping->offset : address);
	}
	if (ending)
		*end++ = profile_add_marker(places->profile, ending);
	return end;
}

uint32_t frame_resolver_resolve(struct frame_resolver *places, const struct kw_stack *stack,
				uint32_t frames[PLACES_MAX_FRAMES])
{
	static const struct frame guest = { .name = FRAME_GUEST, .object = FRAME_GUEST };
	uint32_t *end = frames;

	if (!stack->key.kernel_frames && stack->key.user_frames && *stack->frames == KW_END_GUEST)
		*end++ = profile_add_frame(places->profile, &guest);
	else
		end = add_user_part(places, stack, add_kernel_part(places, stack, frames));
	if (end == frames)
		*end++ = profile_add_marker(places->profile, ROW_UNKNOWN);
	return end - frames;
}

void frame_resolver_reset(struct frame_resolver *places)
{
	hash_free(places->known, free);
}
