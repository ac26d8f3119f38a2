/* Reads the symbols and source lines of an ELF file, or of its separate debug file. */
#pragma once

#include "symbols/resolve.h"

/*
 * Loads the object's symbols if that is still to be done, and answers queries of it, which are in
 * order of offset. Returns false if the file has changed since it was opened.
 */
bool elf_resolve(struct object *object, struct symbol_query *const *queries, size_t count,
		 struct resolve_options options);
