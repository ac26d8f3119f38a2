/* Decodes a captured stack for the frame resolver, and caches the frame of each place. */
#include "live/stacks/service.h"
#include "shared/unwind_rules.h"
#include "util/text.h"

/* Symbols of the padding before a kernel function, where the function's address less 1 falls. */
#define PADDING_PREFIX "__pfx_"
#define CFI_PADDING_PREFIX "__cfi_"

/* Splits "NAME+0xOFFSET/0xSIZE [MODULE]" in place. */
static struct frame parse_kernel_symbol(char *text)
{
	struct frame frame = { .name = text, .object = KERNEL_OBJECT, .kind = FRAME_KERNEL };
	char *plus = strchr(text, '+'), *module = strchr(text, '[');

	/* The bare address would tell whoever reads the report where the kernel is loaded. */
	if (!plus) {
		frame.name = ROW_UNKNOWN;
		return frame;
	}
	*plus = '\0';
	if (text_starts_with(text, PADDING_PREFIX) || text_starts_with(text, CFI_PADDING_PREFIX))
		frame.name += strlen(PADDING_PREFIX);
	else
		frame.offset = strtoull(plus + 1, NULL, 16);
	if (module || text_starts_with(text, "bpf_prog_"))
		frame.object = module ?: BPF_OBJECT;
	return frame;
}

static struct cached_frame *frame_at(struct stack_reader *reader, struct place place)
{
	struct cached_frame *cached = hash_find(reader->cache, &place, sizeof(place));

	if (cached)
		return cached;
	cached = hash_get(reader->cache, place, &place, sizeof(place));
	cached->frame = place_frame(place);
	if (!place.object) {
		cached->text =
			mem_strdup(probes_name_address(reader->service->probes, place.offset));
		cached->frame = parse_kernel_symbol(cached->text);
	} else if (cached->frame.unsymbolized) {
		frame_name_program(&cached->frame);
		if (place.object->kind == OBJECT_FILE || place.object->kind == OBJECT_JIT)
			open_files_note_frame(place);
		place.object->use.used_ns = reader->files.now_ns;
	}
	return cached;
}

static void add_kernel_part(struct stack_reader *reader, const struct raw_stack *stack,
			    struct frame_resolver *resolver)
{
	frame_resolver_enter(resolver, FRAME_KERNEL, spaces_get(&reader->spaces, KERNEL_PID));
	for (size_t i = 0; i < stack->nr_kernel; i++)
		frame_resolver_add(resolver, stack->kernel[i], i > 0);
	if (stack->max_depth && stack->nr_kernel == stack->max_depth)
		frame_resolver_mark(resolver, FRAME_TRUNCATED);
}

/* Returns the marker that ends the user part, or NULL. A terminator is taken off `*count`. */
static const char *end_marker(const struct raw_stack *stack, bool by_tables, size_t *count)
{
	if (*count && stack->user[*count - 1] < KW_ENDS &&
	    (*count > 1 ? by_tables : *stack->user == KW_END_NO_STACK))
		return frame_end_marker(stack->user[--*count]);
	return !by_tables && *count && *count == stack->max_depth ? FRAME_TRUNCATED : NULL;
}

/*
 * The stack ends at the first address that is not code. A frame-pointer walk has strayed into data
 * there, but an unwind table leads only to real frames, so then the stack ends in [unknown].
 */
static void add_user_part(struct stack_reader *reader, const struct raw_stack *stack,
			  struct frame_resolver *resolver)
{
	struct space *space = spaces_get(&reader->spaces, (int)stack->task.pid);
	bool by_tables = reader->service->probes->config.unwind;
	size_t count = stack->nr_user;
	const char *marker = end_marker(stack, by_tables, &count);
	/* Only the first sample has a time, and the others must not get a dead function's name. */
	uint64_t time_ns = stack->samples > 1 ? reader->files.now_ns : stack->time_ns;

	frame_resolver_enter(resolver, FRAME_NATIVE, stack->task.pid ? space : NULL);
	for (size_t i = 0; i < count; i++) {
		frame_resolver_add(resolver, stack->user[i], i > 0);
		if (!resolver->mapping) {
			reader->spaces.denied += space->denied ? stack->samples : 0;
			marker = i > 0 && by_tables ? ROW_UNKNOWN : NULL;
			break;
		}
		resolver->places[resolver->depth - 1] =
			open_files_place(&reader->files, space, resolver->mapping,
					 stack->user[i] - (i > 0), &stack->task, time_ns);
	}
	if (marker)
		frame_resolver_mark(resolver, marker);
}

size_t stack_reader_frames(struct stack_reader *reader, const struct raw_stack *stack,
			   struct cached_frame *frames[MAX_STACK_FRAMES])
{
	struct place places[MAX_STACK_FRAMES];
	struct frame_resolver resolver = { .adjusts_kernel_callers = true, .places = places };

	stack_reader_advance(reader, stack->time_ns);
	if (!stack->nr_kernel && stack->nr_user && *stack->user == KW_END_GUEST) {
		frame_resolver_mark(&resolver, FRAME_GUEST);
	} else {
		add_kernel_part(reader, stack, &resolver);
		add_user_part(reader, stack, &resolver);
	}
	if (!resolver.depth)
		frame_resolver_mark(&resolver, ROW_UNKNOWN);
	for (size_t i = 0; i < resolver.depth; i++)
		frames[i] = frame_at(reader, places[i]);
	return resolver.depth;
}

static void cached_frame_free(struct cached_frame *cached)
{
	free(cached->text);
	free(cached);
}

void stack_reader_clear_cache(struct stack_reader *reader)
{
	hash_free(reader->cache, cached_frame_free);
}
