/* Reads the symbols and source lines of an ELF file, or of its separate debug file. */
#pragma once

#include "symbols/resolve.h"

/* Loads the object's symbols if need be. Returns false if its file changed after it was opened. */
bool elf_resolve(const struct query_batch *batch);
