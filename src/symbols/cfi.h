/*
 * Interprets the call frame instructions of an .eh_frame, as far as unwinding needs them. libdw
 * parses the entries, but its dwarf_cfi_addrframe() reruns a function's instructions for each
 * address, whereas this makes one pass, and is 4 to 5 times as fast (tests/bench/libraries).
 */
#pragma once

#include "shared/unwind_rules.h"

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct cfi_range {
	uint64_t start; /* a virtual address in the ELF file */
	uint64_t end;
	struct kw_rule rule;
};

struct cfi_ranges {
	struct cfi_range *at; /* in no order */
	size_t count;
};

/* `address` is that of the section, which may be NULL. Damaged entries are skipped. */
void cfi_read(struct cfi_ranges *ranges, Elf_Data *section, uint64_t address, bool arm64);
void cfi_add(struct cfi_ranges *ranges, uint64_t start, uint64_t end, struct kw_rule rule);

static inline struct kw_rule cfi_rule(unsigned int kind, int64_t offset)
{
	return (struct kw_rule){ .cfa = (int32_t)(offset * (1 << KW_RULE_OFFSET_SHIFT)) |
					(int32_t)kind };
}
