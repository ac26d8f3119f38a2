#include "symbols/unwind/infer.h"

#include "symbols/unwind/decode.h"
#include "symbols/unwind/stack_effects.h"
#include "util/mem.h"

/* With less code than this to decode, reading the symbol tables would cost more than it helps. */
#define MIN_BYTES_FOR_SYMBOLS 4096
#define MAX_PATHS 65536
#define MAX_SWITCHES 4096
#define LOOK_AHEAD 32 /* instructions */

enum mark {
	MARK_START = 1,	 /* a function starts at this byte */
	MARK_SEEN = 2,	 /* the byte is part of an instruction that has its rule */
	MARK_SWITCH = 4, /* a function that has a frame jumps through a register here */
};

/* A place that the code reaches with a known stack. */
struct path {
	uint64_t at;
	struct stack_state state;
};

struct paths {
	struct path *at;
	size_t count;
};

/* A direct call. */
struct call {
	uint64_t target;
	uint64_t next; /* the instruction after it, and after any padding */
};

struct inference {
	struct rules *rules;
	const struct image *image;
	struct gap gap;
	uint8_t *marks; /* for each byte of the gap */

	uint64_t *noreturn; /* functions, sorted */
	size_t nr_noreturn;

	struct paths branches;
	struct paths returns; /* from calls; followed last, since a call may never return */
	struct paths switches;
};

static struct instruction decode_at(const struct inference *inference, uint64_t at)
{
	return decode(image_part(inference->image, at, inference->gap.end - at),
		      inference->image->arm64);
}

static bool is_inside(const struct inference *inference, uint64_t at)
{
	return at >= inference->gap.start && at < inference->gap.end;
}

static uint8_t *mark_at(const struct inference *inference, uint64_t at)
{
	return &inference->marks[at - inference->gap.start];
}

static void mark_start(struct inference *inference, uint64_t at)
{
	if (is_inside(inference, at))
		*mark_at(inference, at) |= MARK_START;
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/*
 * A function never returns if a call of it is the last instruction before another function. A trap
 * after a call says that of only this call.
 */
static void find_noreturn(struct inference *inference, const struct call *calls, size_t count)
{
	inference->nr_noreturn = 0;
	array_for_each(call, calls, count) {
		if (is_inside(inference, call->next) &&
		    *mark_at(inference, call->next) & MARK_START)
			*array_push(inference->noreturn, inference->nr_noreturn) = call->target;
	}
	mem_sort(inference->noreturn, inference->nr_noreturn, sizeof(uint64_t), compare_offsets);
}

static void read_calls(struct inference *inference)
{
	autofree struct call *calls = NULL;
	size_t count = 0;

	for (uint64_t at = inference->gap.start, end; at < inference->gap.end; at = end) {
		struct instruction instruction = decode_at(inference, at);

		end = at + instruction.length;
		if (instruction.has_target && instruction.flow == FLOW_CALL) {
			mark_start(inference, at + instruction.target);
			*array_push(calls, count) = (struct call){ at + instruction.target, end };
		} else if (instruction.is_padding && instruction.flow == FLOW_NEXT && count &&
			   calls[count - 1].next == at) {
			calls[count - 1].next = end;
		}
	}
	find_noreturn(inference, calls, count);
}

static bool is_unmarked(const struct inference *inference, uint64_t at)
{
	return is_inside(inference, at) && !*mark_at(inference, at);
}

static void add_path(struct inference *inference, struct paths *paths, uint64_t at,
		     const struct stack_state *state)
{
	if (is_unmarked(inference, at) && paths->count < MAX_PATHS)
		*array_push(paths->at, paths->count) = (struct path){ at, *state };
}

static bool jumps_into_function(const struct inference *inference, uint64_t at,
				const struct instruction *instruction)
{
	uint64_t target = at + instruction->target;

	return instruction->has_target && instruction->flow != FLOW_CALL &&
	       is_inside(inference, target) &&
	       (*mark_at(inference, target) & (MARK_SEEN | MARK_START)) == MARK_SEEN;
}

/*
 * Whether code that a function with a frame might run on into is another function. It is if it
 * returns without freeing a frame, or if it makes one after padding, unless it jumps back.
 */
static bool looks_like_function(const struct inference *inference, uint64_t at, bool after_padding)
{
	int64_t first_change = 0;

	/* Only x86 code pushes arguments, which looks like making a frame. */
	after_padding |= inference->image->arm64 || decode_at(inference, at).is_padding;
	for (int i = 0; i < LOOK_AHEAD && is_inside(inference, at); i++) {
		struct instruction instruction = decode_at(inference, at);

		first_change = first_change ?: instruction.sp == SP_ADDS ? instruction.sp_bytes : 1;
		if (first_change > 0 || jumps_into_function(inference, at, &instruction) ||
		    (!after_padding && (first_change || instruction.flow == FLOW_CALL)))
			return false;
		if (instruction.flow >= FLOW_JUMP)
			return first_change || instruction.flow == FLOW_RETURN;
		at += instruction.length;
	}
	return first_change;
}

static bool may_return(const struct inference *inference, uint64_t at,
		       const struct instruction *call, const struct stack_state *state)
{
	uint64_t target = at + call->target, end = at + call->length;

	if (call->has_target && inference->nr_noreturn &&
	    bsearch(&target, inference->noreturn, inference->nr_noreturn, sizeof(target),
		    compare_offsets))
		return false;
	return is_inside(inference, end) &&
	       !(stack_state_has_frame(state) && looks_like_function(inference, end, false));
}

/* Gives the instruction its rule, and moves the path on. Returns false where the path ends. */
static bool step(struct inference *inference, struct path *path)
{
	struct instruction instruction = decode_at(inference, path->at);
	uint64_t at = path->at, end = MIN(at + instruction.length, inference->gap.end);

	for (uint64_t byte = at; byte < end; byte++)
		*mark_at(inference, byte) |= MARK_SEEN;
	rules_add(inference->rules, at, end, stack_state_rule(&path->state, &instruction));
	stack_state_apply(&path->state, &instruction);
	path->at = end;
	if (instruction.flow == FLOW_CALL) {
		if (may_return(inference, at, &instruction, &path->state))
			add_path(inference, &inference->returns, end, &path->state);
	} else if (instruction.has_target) {
		add_path(inference, &inference->branches, at + instruction.target, &path->state);
	} else if (instruction.flow == FLOW_JUMP && !instruction.is_tail_call &&
		   stack_state_has_frame(&path->state) &&
		   inference->switches.count < MAX_SWITCHES) {
		*array_push(inference->switches.at, inference->switches.count) =
			(struct path){ at, path->state };
		*mark_at(inference, at) |= MARK_SWITCH;
	}
	return (instruction.flow == FLOW_NEXT || instruction.flow == FLOW_BRANCH) &&
	       is_unmarked(inference, end);
}

/* Follows all the paths from one, up to the starts of other functions. */
static void follow(struct inference *inference, struct path path)
{
	while (step(inference, &path))
		continue;
	while (inference->branches.count || inference->returns.count) {
		struct paths *paths =
			inference->branches.count ? &inference->branches : &inference->returns;

		path = paths->at[--paths->count];
		for (bool goes_on = is_unmarked(inference, path.at); goes_on;)
			goes_on = step(inference, &path);
	}
}

static void follow_function(struct inference *inference, uint64_t at)
{
	const struct image *image = inference->image;
	bool is_first = image->entry && image_offset(image, image->entry) == at;

	follow(inference, (struct path){ at, stack_state_at_entry(image->arm64, is_first) });
}

static const struct stack_state *state_at_switch(const struct inference *inference, uint64_t at)
{
	array_for_each(jump, inference->switches.at, inference->switches.count) {
		if (jump->at == at)
			return &jump->state;
	}
	return NULL;
}

/* Code that nothing leads to is a case of the last switch statement, or else a function. */
static void follow_the_rest(struct inference *inference)
{
	uint64_t last_switch = 0;

	for (uint64_t at = inference->gap.start; at < inference->gap.end; at++) {
		uint8_t mark = *mark_at(inference, at);
		struct instruction instruction;

		if (mark) {
			last_switch = mark & MARK_SWITCH ? at : mark & MARK_START ? 0 : last_switch;
			continue;
		}
		instruction = decode_at(inference, at);
		if (instruction.is_padding)
			at += instruction.length - 1;
		else if (last_switch && !looks_like_function(inference, at, true))
			follow(inference,
			       (struct path){ at, *state_at_switch(inference, last_switch) });
		else
			follow_function(inference, at);
	}
}

/* The known functions come first, since their rarely run parts may lie anywhere. */
static void follow_all(struct inference *inference)
{
	inference->switches.count = 0;
	mark_start(inference, image_offset(inference->image, inference->image->entry));
	for (uint64_t at = inference->gap.start; at < inference->gap.end; at++) {
		if (*mark_at(inference, at) == MARK_START)
			follow_function(inference, at);
	}
	follow_the_rest(inference);
}

/* The offsets of the functions in the symbol tables, sorted. The caller frees them. */
static uint64_t *function_starts(const struct image *image, size_t *count)
{
	struct elf_section section = { 0 };
	uint64_t *starts = NULL;
	size_t tables = 0;

	while (tables < 2 && elf_next_section(image->elf, &section)) {
		struct bytes symbols =
			image_part(image, section.header.sh_offset, section.header.sh_size);
		Elf64_Sym symbol = { 0 };

		if (section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM)
			continue;
		for (tables++; symbols.left >= sizeof(symbol);) {
			bytes_copy(&symbols, &symbol, sizeof(symbol));
			if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
			    symbol.st_shndx != SHN_UNDEF)
				*array_push(starts, *count) = image_offset(image, symbol.st_value);
		}
	}
	mem_sort(starts, *count, sizeof(*starts), compare_offsets);
	return starts;
}

void infer_rules(struct rules *rules, const struct image *image, const struct gap *gaps,
		 size_t count)
{
	struct inference inference = { .rules = rules, .image = image };
	autofree uint64_t *starts = NULL;
	size_t nr_starts = 0, next = 0;

	array_for_each(gap, gaps, count) {
		if (!starts && gap->end - gap->start >= MIN_BYTES_FOR_SYMBOLS)
			starts =
				function_starts(image, &nr_starts) ?: mem_alloc(1, sizeof(*starts));
		inference.gap = *gap;
		inference.marks = mem_alloc(gap->end - gap->start, 1);
		for (; next < nr_starts && starts[next] < gap->end; next++)
			mark_start(&inference, starts[next]);
		read_calls(&inference);
		follow_all(&inference);
		free(inference.marks);
	}
	free(inference.branches.at);
	free(inference.returns.at);
	free(inference.switches.at);
	free(inference.noreturn);
}
