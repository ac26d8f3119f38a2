/* Begins to read an ELF file, if its sizes are those of a real program. */
#pragma once

#include "symbols/object.h"

#include <gelf.h>

/* NULL if it is no ELF file, or one that would take time and memory without bound. */
Elf *elf_file_begin(int fd);

/* In hexadecimal; empty if the file has none. Returns whether elf_file_begin() takes the file. */
bool elf_build_id(int fd, char text[2 * BUILD_ID_BYTES + 1]);
