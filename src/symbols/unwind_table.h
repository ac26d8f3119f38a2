/* Makes the table by which stacks are walked through one ELF file; see unwind_rules.h. */
#pragma once

#include "shared/unwind_rules.h"

#include <stdbool.h>
#include <stddef.h>

struct unwind_table {
	union kw_unwind_word *words; /* to be freed */
	size_t count;
};

/* Any file has one. Where it has no rules, or is no ELF file, it says to follow frame pointers. */
struct unwind_table unwind_table_build(int fd, bool is_vdso);
