/* Names for code that no symbol table covers, found by decoding the jumps that lead through it. */
#pragma once

#include "symbols/symtab.h"

#include <gelf.h>

/* Adds NAME@plt for each entry of the procedure linkage table. The table is and stays sorted. */
void stubs_add_plt(struct symtab *table, Elf *elf);

/* Gives the name of a function that is only a jump to the unnamed one that does its work. */
void stubs_add_jump_targets(struct symtab *table, Elf *elf);
