/* Reads the symbol tables and the DWARF of an ELF file, or of its debug file, through libdwfl. */
#pragma once

#include "symbols/query.h"

/*
 * Loads the object's symbols if need be, and finds the lines and inlined calls that are wanted.
 * Returns false if it left out debug information that would unpack to too much.
 */
bool elf_symbols_read(const struct query_batch *batch);

/* Names the queries that have no name yet, from the loaded symbols. */
void elf_symbols_name(const struct query_batch *batch);
