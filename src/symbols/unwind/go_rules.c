#include "symbols/unwind/go_rules.h"

#include "symbols/go_table.h"
#include "symbols/unwind/decode.h"
#include "util/mem.h"
#include "util/text.h"

/* More than the padding between two functions. */
#define ALIGNMENT_BYTES 64

/* What runtime.asmcgocall reserves on x86's system stack, and its word for the g, up to Go 1.20. */
#define OLD_CGO_BYTES 64
#define OLD_CGO_SLOT 6

/* The runtime's functions that the depth alone does not unwind. */
enum role {
	ROLE_PLAIN,
	ROLE_ROOT,
	ROLE_INJECTED,

	/* These switch stacks. */
	ROLE_LEAVES,	   /* for good, so it is the root of what follows */
	ROLE_SYSTEM_STACK, /* runtime.systemstack */
	ROLE_MORESTACK,
	ROLE_CGO,     /* runtime.asmcgocall */
	ROLE_RETURNS, /* with its frame pointer still at its frame, as around a call of the vDSO */
};

/* How far a function that switches stacks has got, at one of its instructions. */
struct progress {
	bool has_fp;
	bool is_away;	   /* sp is not where the table of depths says */
	bool had_switched; /* an earlier branch of the function was away */
	int64_t reserved;  /* bytes of the other stack */
};

/* Where an assembly function on arm64 has saved two registers so far, as locations of a layout. */
struct frame_record {
	uint16_t link, fp;
	bool is_large; /* the assembler has saved both through another register */
};

struct converter {
	struct rules *rules;
	struct go_table table;
	bool arm64;
	struct go_function function;
	enum role role;
	uint64_t bias; /* from the function's addresses to offsets in the file */
	struct progress progress;
	struct frame_record record;
};

static enum role role_of(const struct converter *converter)
{
	static const struct {
		const char *name;
		enum role role;
	} known[] = {
		{ "asyncPreempt", ROLE_INJECTED },
		{ "sigpanic", ROLE_INJECTED },
		{ "mcall", ROLE_LEAVES },
		{ "gogo", ROLE_LEAVES },
		{ "clone", ROLE_LEAVES },
		{ "morestack", ROLE_MORESTACK },
		{ "systemstack", ROLE_SYSTEM_STACK },
		{ "asmcgocall", ROLE_CGO },
	};
	const char *name = go_name(&converter->table, converter->function.name);
	bool writes_sp = converter->function.flags & GO_WRITES_SP;

	/* Go's own traceback ends at a signal handler, but the signal frame leads further. */
	if (converter->function.flags & GO_TOP_FRAME && strcmp(name, "runtime.sigtramp") != 0)
		return ROLE_ROOT;
	if (!writes_sp && !text_starts_with(name, "runtime."))
		return ROLE_PLAIN;
	name += text_starts_with(name, "runtime.") ? strlen("runtime.") : 0;
	/* A wrapper has the name of its function, but does not write sp. */
	array_for_each(each, known, ARRAY_SIZE(known)) {
		if (strcmp(name, each->name) == 0 && writes_sp == (each->role >= ROLE_LEAVES))
			return each->role;
	}
	return writes_sp ? ROLE_RETURNS : ROLE_PLAIN;
}

/*
 *	x86-64					arm64
 *	CFA - 8		return address		CFA - depth	return address, at sp
 *	CFA - 16	caller's frame pointer	CFA - depth - 8	caller's frame pointer
 */
static struct frame_layout layout_for(const struct converter *converter, int32_t depth)
{
	struct frame_layout layout = layout_at_entry(converter->arm64);

	layout.offset += depth;
	if (depth && converter->arm64) {
		layout.saved[LAYOUT_RETURN] = layout_location(-(int64_t)depth);
		layout.saved[KW_ARM64_FP] = layout_location(-(int64_t)depth - KW_WORD);
	} else if (depth) {
		layout.saved[KW_X86_FP] = 2;
	}
	return layout;
}

static void add(struct converter *converter, uint64_t start, uint64_t end,
		const struct frame_layout *layout)
{
	rules_add(converter->rules, start + converter->bias, end + converter->bias,
		  layout_rule(layout, converter->arm64));
}

/* Changes a layout by the table of depths into one for an instruction on another stack. */
static void lead_back(const struct converter *converter, struct frame_layout *layout, bool is_call)
{
	const struct progress *progress = &converter->progress;

	if (converter->role == ROLE_LEAVES) {
		layout->saved[LAYOUT_RETURN] = SAVED_UNDEFINED;
	} else if (converter->role == ROLE_MORESTACK) {
		layout->kind = KW_RULE_GO_MORESTACK;
	} else if (converter->role == ROLE_CGO && is_call) {
		layout->kind = KW_RULE_GO_CGO;
		layout->operand =
			progress->reserved == OLD_CGO_BYTES ? OLD_CGO_SLOT : !converter->arm64;
	} else if (converter->role != ROLE_RETURNS && !progress->had_switched) {
		layout->kind = KW_RULE_GO_SYSTEM_STACK;
	} else {
		layout->kind = progress->has_fp ? KW_RULE_FP : KW_RULE_NONE;
		layout->offset = converter->arm64 ? layout->offset + KW_WORD : 2 * KW_WORD;
	}
}

/* `is_last` says that the depth changes after the instruction, so the table accounts for it. */
static void advance(struct progress *progress, const struct instruction *instruction, bool is_last)
{
	progress->has_fp |= instruction->sets_fp;
	if (instruction->flow >= FLOW_RETURN && progress->is_away) {
		*progress = (struct progress){ .has_fp = progress->has_fp, .had_switched = true };
	} else if (instruction->sp != SP_ADDS || (instruction->sp_bytes < 0 && !is_last)) {
		progress->is_away = true;
		progress->reserved -= instruction->sp == SP_ADDS ? instruction->sp_bytes : 0;
	}
}

/* Whether the instruction frees the frame or follows that, so that sp must be back. */
static bool is_epilogue(const struct converter *converter, const struct instruction *instruction,
			bool is_last)
{
	return converter->role != ROLE_LEAVES && is_last &&
	       (instruction->sp_bytes > 0 || instruction->flow >= FLOW_RETURN);
}

static void add_switching(struct converter *converter, const struct go_values *depth)
{
	for (uint64_t at = depth->start, end; at < depth->end; at = end) {
		struct instruction instruction =
			decode(image_at(converter->table.image, at), converter->arm64);
		struct frame_layout layout = layout_for(converter, depth->value);

		end = MIN(at + instruction.length, depth->end);
		if (converter->progress.is_away &&
		    !is_epilogue(converter, &instruction, end == depth->end))
			lead_back(converter, &layout,
				  instruction.flow == FLOW_CALL &&
					  (!converter->arm64 || !instruction.has_target));
		add(converter, at, end, &layout);
		advance(&converter->progress, &instruction, end == depth->end);
	}
}

static void note_stores(struct frame_record *record, const struct instruction *instruction,
			int32_t depth)
{
	array_for_each(transfer, instruction->transfers, instruction->nr_transfers) {
		uint16_t *saved = transfer->number == KW_ARM64_LR   ? &record->link
				  : transfer->number == KW_ARM64_FP ? &record->fp
								    : NULL;

		if (saved && !*saved && !transfer->is_load)
			*saved = layout_location((int64_t)transfer->at - depth);
	}
	record->is_large = instruction->sp == SP_LOST && !record->link;
}

/* Such code may move sp by hand, as crosscall2 does, so the return address need not be at sp. */
static void add_arm64_assembly(struct converter *converter, const struct go_values *depth)
{
	struct frame_record *record = &converter->record;
	struct frame_layout layout = layout_for(converter, depth->value);

	if (record->is_large)
		*record = (struct frame_record){ .link = layout.saved[LAYOUT_RETURN],
						 .fp = layout.saved[KW_ARM64_FP] };
	for (uint64_t at = depth->start; at < depth->end; at += sizeof(uint32_t)) {
		struct instruction instruction = decode_arm64(image_at(converter->table.image, at));

		if (depth->value) {
			layout.saved[LAYOUT_RETURN] = record->link;
			layout.saved[KW_ARM64_FP] = record->fp;
		}
		add(converter, at, MIN(at + sizeof(uint32_t), depth->end), &layout);
		note_stores(record, &instruction, depth->value);
	}
}

static void add_function(struct converter *converter)
{
	const struct go_function *function = &converter->function;
	struct go_values depth = go_values_of(&converter->table, function, function->depths);
	struct frame_layout layout = { .kind = KW_RULE_NONE };
	uint64_t reached = function->entry;

	converter->role = role_of(converter);
	converter->bias = image_offset(converter->table.image, function->entry) - function->entry;
	converter->progress = (struct progress){ 0 };
	converter->record = (struct frame_record){ 0 };
	for (; go_values_next(&depth); reached = depth.end) {
		layout = layout_for(converter, depth.value);
		if (converter->role == ROLE_ROOT)
			layout.saved[LAYOUT_RETURN] = SAVED_UNDEFINED;
		else if (converter->role == ROLE_INJECTED)
			layout.kind = KW_RULE_GO_INJECTED;
		if (converter->role >= ROLE_LEAVES)
			add_switching(converter, &depth);
		else if (converter->role == ROLE_PLAIN && converter->arm64 &&
			 function->flags & GO_ASSEMBLY)
			add_arm64_assembly(converter, &depth);
		else
			add(converter, depth.start, depth.end, &layout);
	}
	if (reached > function->entry && function->end - reached < ALIGNMENT_BYTES)
		add(converter, reached, function->end, &layout);
}

void go_add_rules(struct rules *rules, const struct image *image)
{
	struct converter converter = { .rules = rules, .arm64 = image->arm64 };
	uint64_t reached = 0;

	if (!go_table_open(&converter.table, image, (struct go_location){ 0 }))
		return;
	for (uint64_t i = 0; i < converter.table.count; i++) {
		if (!go_function_read(&converter.table, i, &converter.function) ||
		    converter.function.entry < reached)
			continue;
		add_function(&converter);
		reached = converter.function.end;
	}
}
