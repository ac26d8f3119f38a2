/* Names code that no symbol covers, by decoding its jumps. */
#pragma once

#include "symbols/symtab.h"

#include <gelf.h>

/* Adds NAME@plt for each PLT entry. `table` must be sorted, and stays so. */
void stubs_add_plt(struct symtab *table, Elf *elf);

/* For each vDSO function that is only a jump, gives its name to the unnamed target too. */
void stubs_add_jump_targets(struct symtab *table, Elf *elf);
