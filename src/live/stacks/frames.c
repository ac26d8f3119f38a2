/* Decodes a captured stack for the frame resolver, and caches the frame of each place. */
#include "live/stacks/service.h"
#include "shared/unwind_rules.h"
#include "util/text.h"
#include "util/units.h"

/* Symbols of the padding before a kernel function, where the function's address less 1 falls. */
#define PADDING_PREFIX "__pfx_"
#define CFI_PADDING_PREFIX "__cfi_"

/* How long a batch of stacks waits for names. */
#define NAMES_WAIT_NS (250 * NS_PER_MS)

struct cached_site {
	UT_hash_handle hh;
	uint64_t id;
	bool is_named;
	struct cached_frame *frames;
	size_t count;
};

/* Stands in a place for a site, whose id is the offset. */
static struct object site_object;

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

static const struct cached_site *site_at(struct stack_reader *reader, uint64_t id)
{
	struct cached_site *cached = hash_get(reader->sites, id, &id, sizeof(id));
	const struct site *site;

	if (cached->frames)
		return cached;
	site = namer_find(reader->service->namer, id, reader->files.now_ns + NAMES_WAIT_NS);
	cached->is_named = site;
	cached->count = site ? site->count : 1;
	cached->frames = mem_alloc(cached->count + 1, sizeof(*cached->frames));
	cached->frames->frame.name = FRAME_UNREAD;
	for (size_t i = 0; site && i < site->count; i++)
		cached->frames[i].frame = (struct frame){ .name = site->frames[i].name,
							  .object = site->frames[i].object,
							  .srcline = site->frames[i].line,
							  .runtime = site->language };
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

static unsigned int tag_of(const struct stack_reader *reader, uint64_t word)
{
	return reader->service->probes->config.runtimes ? word >> KW_TAG_SHIFT : 0;
}

uint64_t stack_reader_address(const struct stack_reader *reader, uint64_t word)
{
	return tag_of(reader, word) == KW_TAG_RUNTIME_FILE ? word % (1ULL << KW_CODE_SHIFT) : word;
}

static void mark_interpreter(const struct stack_reader *reader, uint64_t word,
			     struct object *object)
{
	unsigned int kind = (word >> KW_CODE_SHIFT) % KW_CODES - KW_CODE_RUNTIME;

	if (tag_of(reader, word) == KW_TAG_RUNTIME_FILE && kind < KW_RUNTIME_KINDS &&
	    !reader->service->probes->settings->shows_interpreter)
		object->interpreter = runtimes[kind]->interpreter;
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
		uint64_t word = stack->user[i], address = stack_reader_address(reader, word);
		struct place *place = &resolver->places[resolver->depth];

		if (tag_of(reader, word) == KW_TAG_SITE) {
			*place = (struct place){ &site_object, .offset = word };
			resolver->count = ++resolver->depth;
			continue;
		}
		frame_resolver_add(resolver, address, i > 0);
		if (!resolver->mapping) {
			reader->spaces.denied += space->denied ? stack->samples : 0;
			marker = i > 0 && by_tables ? ROW_UNKNOWN : NULL;
			break;
		}
		*place = open_files_place(&reader->files, space, resolver->mapping,
					  address - (i > 0), &stack->task, time_ns);
		mark_interpreter(reader, word, place->object);
	}
	if (marker)
		frame_resolver_mark(resolver, marker);
}

/* A site has a frame for each inlined method, so a stack can grow beyond its room. */
static size_t add_frames(struct stack_reader *reader, const struct frame_resolver *resolver,
			 struct cached_frame *frames[MAX_STACK_FRAMES], bool *is_named)
{
	struct place truncated = { &marker_object, .marker = FRAME_TRUNCATED };
	size_t depth = 0;

	array_for_each(place, resolver->places, resolver->depth) {
		const struct cached_site *site =
			place->object == &site_object ? site_at(reader, place->offset) : NULL;

		if (depth + (site ? site->count : 1) >= MAX_STACK_FRAMES) {
			frames[depth++] = frame_at(reader, truncated);
			break;
		}
		if (!site)
			frames[depth++] = frame_at(reader, *place);
		for (size_t i = 0; site && i < site->count; i++)
			frames[depth++] = &site->frames[i];
		*is_named &= !site || site->is_named;
	}
	return depth;
}

size_t stack_reader_frames(struct stack_reader *reader, const struct raw_stack *stack,
			   struct cached_frame *frames[MAX_STACK_FRAMES])
{
	struct place places[MAX_STACK_WORDS];
	struct frame_resolver resolver = { .adjusts_kernel_callers = true, .places = places };
	bool is_named = true;
	size_t depth;

	stack_reader_advance(reader, stack->time_ns);
	if (!stack->nr_kernel && stack->nr_user && *stack->user == KW_END_GUEST) {
		frame_resolver_mark(&resolver, FRAME_GUEST);
	} else {
		add_kernel_part(reader, stack, &resolver);
		add_user_part(reader, stack, &resolver);
	}
	depth = add_frames(reader, &resolver, frames, &is_named);
	reader->service->unnamed += is_named ? 0 : stack->samples;
	if (!depth)
		frames[depth++] =
			frame_at(reader, (struct place){ &marker_object, .marker = ROW_UNKNOWN });
	return depth;
}

static void cached_frame_free(struct cached_frame *cached)
{
	free(cached->text);
	free(cached);
}

static void cached_site_free(struct cached_site *cached)
{
	free(cached->frames);
	free(cached);
}

void stack_reader_clear_sites(struct stack_reader *reader)
{
	hash_free(reader->sites, cached_site_free);
}

void stack_reader_clear_cache(struct stack_reader *reader)
{
	stack_reader_clear_sites(reader);
	hash_free(reader->cache, cached_frame_free);
}
