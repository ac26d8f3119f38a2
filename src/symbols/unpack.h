/*
 * Limits what the compressed sections of an ELF file may unpack to. libelf and libdw unpack them as
 * they go, and allocate whatever the file asks for.
 */
#pragma once

#include "symbols/elf_file.h"
#include "util/bytes.h"

/* Whether the symbol and string tables are within the limit. It reads no section's name. */
bool unpack_allows_tables(Elf *elf);

/* The same for MiniDebugInfo, and for the sections of DWARF. */
bool unpack_allows_mini_debug_info(Elf *elf);
bool unpack_allows_dwarf(Elf *elf);

/* Whether the tables and the DWARF of a separate debug file are within the limit. */
bool unpack_allows_debug_file(int fd);

/* A section's contents, which its Elf owns; or no bytes, if they are over the limit. */
struct bytes unpack_section(const struct elf_section *section);
