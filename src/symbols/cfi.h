/*
 * Runs the call frame instructions of an .eh_frame, as far as a walk of the stack needs them. libdw
 * splits the section, but its own interpreter starts over for each address, which takes many times
 * as long as this one pass.
 */
#pragma once

#include "shared/unwind_rules.h"

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct cfi_range {
	uint64_t start; /* an address in the file's own layout */
	uint64_t end;
	struct kw_rule rule;
};

struct cfi_ranges {
	struct cfi_range *at; /* in no order */
	size_t count;
	size_t capacity;
};

/* `address` is that of the section. Entries that are damaged are left out. */
void cfi_read(struct cfi_ranges *ranges, Elf_Data *section, uint64_t address, bool arm64);
void cfi_add(struct cfi_ranges *ranges, uint64_t start, uint64_t end, struct kw_rule rule);

static inline struct kw_rule cfi_rule(unsigned int kind, int64_t offset)
{
	return (struct kw_rule){ .cfa = (int32_t)(offset * (1 << KW_RULE_OFFSET_SHIFT)) |
					(int32_t)kind };
}
