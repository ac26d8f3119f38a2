/* Unwind rules for ranges of a file's code, on their way from their sources into a table. */
#pragma once

#include "shared/unwind_rules.h"

#include <stddef.h>
#include <stdint.h>

/* In `saved`: the DWARF registers, then the return address, then a place for all the rest. */
#define LAYOUT_RETURN 32
#define LAYOUT_IGNORED 33

/* Where the return address is, besides the locations of unwind_rules.h. */
#define SAVED_UNDEFINED (KW_SAVED_UNKNOWN - 1) /* there is no caller */
#define SAVED_IN_DI (KW_SAVED_UNKNOWN - 2)

/* A frame at one instruction. It is a struct kw_rule before packing. */
struct frame_layout {
	enum kw_rule_kind kind;
	unsigned int operand;
	int64_t offset; /* in bytes */
	uint16_t saved[LAYOUT_IGNORED + 1];
};

struct rule_range {
	uint32_t start; /* an offset in the file */
	uint32_t end;
	struct kw_rule rule;
};

struct rules {
	struct rule_range *at;
	size_t count;
};

/* The layout at a function's first instruction. */
struct frame_layout layout_at_entry(bool arm64);

/* The location of a register that is saved at this many bytes from the CFA. */
uint16_t layout_location(int64_t from_cfa);

/* Returns a rule of KW_RULE_NONE for a layout that a rule cannot express. */
struct kw_rule layout_rule(const struct frame_layout *layout, bool arm64);

/* In any order. Where ranges overlap, the one that starts first counts. */
void rules_add(struct rules *rules, uint64_t start, uint64_t end, struct kw_rule rule);

/* Calls `visit` for the ranges in order of offset, leaving out those that overlap. */
void rules_visit(const struct rules *rules, void (*visit)(const struct rule_range *, void *),
		 void *context);

static inline bool rules_equal(struct kw_rule a, struct kw_rule b)
{
	return (union kw_unwind_word){ .rule = a }.bits == (union kw_unwind_word){ .rule = b }.bits;
}
