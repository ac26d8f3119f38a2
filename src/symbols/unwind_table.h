/* Builds the unwind table of one ELF file, in the format of unwind_rules.h. */
#pragma once

#include "shared/unwind_rules.h"

#include <stdbool.h>
#include <stddef.h>

struct unwind_table {
	union kw_unwind_word *words; /* to be freed */
	size_t count;
};

/* Never fails. Where the file has no rules, or is not ELF, the table says to use frame pointers. */
struct unwind_table unwind_table_build(int fd, bool is_vdso);
