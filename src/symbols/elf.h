/* Symbolizes offsets in an ELF file, by the best source that the file has for each. */
#pragma once

#include "symbols/query.h"

/* Returns false if the file changed after it was opened, or its symbols could not be read. */
bool elf_resolve(const struct query_batch *batch);
