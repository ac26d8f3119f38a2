#include "symbols/unwind/stack_effects.h"

struct stack_state stack_state_at_entry(bool arm64, bool is_first)
{
	struct stack_state state = { .arm64 = arm64, .layout = layout_at_entry(arm64) };

	if (is_first)
		state.layout.saved[LAYOUT_RETURN] = SAVED_UNDEFINED;
	return state;
}

static size_t fp_column(const struct stack_state *state)
{
	return state->arm64 ? KW_ARM64_FP : KW_X86_FP;
}

/* The first store of a register saves it, and a load from that place restores it. */
static void apply_transfer(struct stack_state *state, const struct transfer *transfer)
{
	struct frame_layout *layout = &state->layout;
	size_t column =
		state->arm64 && transfer->number == KW_ARM64_LR ? LAYOUT_RETURN : transfer->number;
	uint16_t at = layout->kind == KW_RULE_SP ? layout_location(transfer->at - layout->offset)
						 : KW_SAVED_UNKNOWN;

	if (transfer->is_load && column == fp_column(state))
		state->has_frame_record = false;
	if (!transfer->is_load && layout->saved[column] == KW_SAVED_NOWHERE) {
		layout->saved[column] = at;
	} else if (transfer->is_load && layout->saved[column] == at && at != KW_SAVED_UNKNOWN) {
		layout->saved[column] = KW_SAVED_NOWHERE;
		state->fp_offset = column == fp_column(state) ? 0 : state->fp_offset;
	}
}

void stack_state_apply(struct stack_state *state, const struct instruction *instruction)
{
	struct frame_layout *layout = &state->layout;

	if (instruction->sp == SP_FROM_FP) {
		layout->kind = state->fp_offset ? KW_RULE_SP : KW_RULE_NONE;
		layout->offset = state->fp_offset;
	}
	for (size_t i = 0; i < instruction->nr_transfers; i++)
		apply_transfer(state, &instruction->transfers[i]);
	if (instruction->sets_fp && layout->kind == KW_RULE_SP && layout->saved[fp_column(state)])
		state->fp_offset = layout->offset - instruction->fp_bytes;
	if (instruction->sets_fp && state->arm64 && layout->saved[LAYOUT_RETURN])
		state->has_frame_record = true;
	if (instruction->sp == SP_LOST)
		layout->kind = KW_RULE_NONE;
	layout->offset -= instruction->sp_bytes;
}

/* Code without frame pointers may point the register at its locals, and later reuse it. */
static bool has_frame_pointer(const struct stack_state *state)
{
	const uint16_t *saved = state->layout.saved;

	return state->fp_offset == (int64_t)KW_WORD * saved[fp_column(state)] &&
	       saved[fp_column(state)] == saved[LAYOUT_RETURN] + 1;
}

struct kw_rule stack_state_rule(const struct stack_state *state, const struct instruction *next)
{
	struct frame_layout layout = state->layout;

	if (state->fp_offset && (layout.kind == KW_RULE_NONE || has_frame_pointer(state))) {
		layout.kind = KW_RULE_FP;
		layout.offset = state->fp_offset;
	} else if (layout.kind == KW_RULE_NONE && state->has_frame_record) {
		return (struct kw_rule){ .kind = KW_RULE_FRAME_POINTER };
	} else if (layout.kind == KW_RULE_SP && layout.offset < (state->arm64 ? 0 : KW_WORD)) {
		/* It has popped more than it pushed. A new thread does so, and then makes a call.
		 */
		return (struct kw_rule){ .kind = next->flow == FLOW_CALL ? KW_RULE_ENTRY
									 : KW_RULE_NONE };
	}
	return layout_rule(&layout, state->arm64);
}

bool stack_state_has_frame(const struct stack_state *state)
{
	return state->layout.kind != KW_RULE_SP ||
	       state->layout.offset != layout_at_entry(state->arm64).offset;
}
