#include "symbols/unwind/rules.h"

#include "util/mem.h"

struct frame_layout layout_at_entry(bool arm64)
{
	return (struct frame_layout){ .kind = KW_RULE_SP,
				      .offset = arm64 ? 0 : KW_WORD,
				      .saved[LAYOUT_RETURN] = arm64 ? KW_SAVED_NOWHERE : 1 };
}

uint16_t layout_location(int64_t from_cfa)
{
	return from_cfa < 0 && from_cfa > -KW_WORD * SAVED_IN_DI && from_cfa % KW_WORD == 0
		       ? -from_cfa / KW_WORD
		       : KW_SAVED_UNKNOWN;
}

static uint32_t pack_others(const struct frame_layout *layout, bool arm64)
{
	uint32_t others = arm64 ? layout->saved[LAYOUT_RETURN] : 0;

	for (uint32_t number = arm64 ? KW_ARM64_X19 : KW_X86_BX;
	     number < (arm64 ? KW_ARM64_FP : KW_X86_PC); number++) {
		uint32_t at = layout->saved[number];
		int shift = at ? kw_others_shift(arm64, number) : -1;

		if (shift >= 0)
			others |= MIN(at, arm64 ? 1 : KW_X86_OTHER_UNKNOWN) << shift;
	}
	return others;
}

static bool has_operand(const struct frame_layout *layout)
{
	return layout->kind >= KW_RULE_REGISTER && layout->kind <= KW_RULE_GO_CGO;
}

/* A function that aligns its stack saves fp where fp points, and the step of its rule knows that.
 */
static uint16_t pack_fp(const struct frame_layout *layout, bool arm64)
{
	uint16_t at = layout->saved[arm64 ? KW_ARM64_FP : KW_X86_FP];

	if (at < (arm64 || has_operand(layout) ? SAVED_IN_DI : KW_SAVED_ABOVE_SP))
		return at;
	return layout->kind == KW_RULE_AT_FP ? KW_SAVED_NOWHERE : KW_SAVED_UNKNOWN;
}

/* Returns false if the offset does not fit. */
static bool pack_offset(const struct frame_layout *layout, int64_t *packed)
{
	int operand_bits = has_operand(layout) ? KW_RULE_OPERAND_BITS : 0;
	int64_t unit = layout->kind == KW_RULE_PLT ? 1 : KW_WORD, count = layout->offset / unit;
	int64_t limit = 1 << (KW_RULE_OFFSET_BITS - 1 - operand_bits);

	if (layout->offset % unit || count >= limit || count < -limit)
		return false;
	*packed = count * (1 << operand_bits) + (operand_bits ? layout->operand : 0);
	return true;
}

struct kw_rule layout_rule(const struct frame_layout *layout, bool arm64)
{
	uint16_t returns = layout->saved[LAYOUT_RETURN];
	bool in_link = returns == (arm64 ? KW_SAVED_NOWHERE : SAVED_IN_DI);
	bool on_stack = arm64 ? returns && returns < SAVED_IN_DI : returns == 1;
	int64_t offset;

	if (returns == SAVED_UNDEFINED)
		return (struct kw_rule){ .kind = KW_RULE_ENTRY };
	if (layout->kind == KW_RULE_NONE || (!in_link && !on_stack) ||
	    !pack_offset(layout, &offset))
		return (struct kw_rule){ .kind = KW_RULE_NONE };
	return (struct kw_rule){ .kind = layout->kind,
				 .in_link = in_link,
				 .fp_at = pack_fp(layout, arm64),
				 .others = pack_others(layout, arm64),
				 .offset = offset };
}

void rules_add(struct rules *rules, uint64_t start, uint64_t end, struct kw_rule rule)
{
	struct rule_range *last = rules->count ? &rules->at[rules->count - 1] : NULL;

	if (start >= end || end > UINT32_MAX || rules->count == KW_UNWIND_MAX_ROWS)
		return;
	if (last && last->end == start && rules_equal(last->rule, rule))
		last->end = end;
	else
		*array_push(rules->at, rules->count) = (struct rule_range){ start, end, rule };
}

/* Adjacent ranges. Most ranges follow on from the one before, so sorting chunks is much faster. */
struct chunk {
	uint32_t start;
	uint32_t first;
	uint32_t count;
};

DEFINE_ORDER(earliest_first, struct chunk, start)

void rules_visit(const struct rules *rules, void (*visit)(const struct rule_range *, void *),
		 void *context)
{
	autofree struct chunk *chunks = NULL;
	uint32_t reached = 0;
	size_t count = 0;

	for (size_t i = 0; i < rules->count; i++) {
		if (!count || rules->at[i].start != rules->at[i - 1].end)
			*array_push(chunks, count) = (struct chunk){ rules->at[i].start, i, 0 };
		chunks[count - 1].count++;
	}
	mem_sort(chunks, count, sizeof(*chunks), earliest_first);
	array_for_each(chunk, chunks, count) {
		array_for_each(range, rules->at + chunk->first, chunk->count) {
			if (range->start < reached)
				continue;
			visit(range, context);
			reached = range->end;
		}
	}
}
