/* Reads the symbols, source lines and inlined calls of an ELF file, or of its debug file. */
#pragma once

#include "symbols/resolve.h"

/* Loads the object's symbols if need be. Returns false if its file changed after it was opened. */
bool elf_resolve(const struct query_batch *batch);
