/* Builds the unwind table of one ELF file, in the format of unwind_rules.h. */
#pragma once

#include "shared/unwind_rules.h"

#include <stddef.h>
#include <stdint.h>

struct unwind_table {
	union kw_unwind_word *words; /* to be freed */
	size_t count;
};

/* Never fails. For a file that is not 64-bit ELF, the table says to use frame pointers. */
struct unwind_table unwind_table_build(int fd);

/* The rule at an offset in the file. */
struct kw_rule unwind_table_find(const struct unwind_table *table, uint64_t offset);
