/* What a function has done to the stack so far, on one path through its instructions. */
#pragma once

#include "symbols/unwind/decode.h"
#include "symbols/unwind/rules.h"

struct stack_state {
	bool arm64;
	struct frame_layout layout; /* relative to sp; of KW_RULE_NONE once sp is lost */
	int64_t fp_offset;	    /* from fp to the CFA; 0 unless the function has set fp */
	bool has_frame_record;	    /* arm64: fp points at the saved fp and lr, wherever that is */
};

/* `is_first` says that the function is the entry point of its program. */
struct stack_state stack_state_at_entry(bool arm64, bool is_first);
void stack_state_apply(struct stack_state *state, const struct instruction *instruction);

/* The rule for the instruction that comes next. */
struct kw_rule stack_state_rule(const struct stack_state *state, const struct instruction *next);

/* Whether the stack is not as it was at the function's entry. */
bool stack_state_has_frame(const struct stack_state *state);
