/* Opens an ELF file that may be hostile, and walks its sections. */
#pragma once

#include "symbols/object.h"

#include <gelf.h>

struct elf_section {
	Elf_Scn *scn;
	GElf_Shdr header;
	const char *name; /* never NULL */
};

/* Returns NULL if it is no ELF file, or if its sizes would cost unbounded time or memory. */
Elf *elf_file_begin(int fd);

/* Writes the build id in hexadecimal, or "". Returns whether elf_file_begin() accepts the file. */
bool elf_build_id(int fd, char text[BUILD_ID_SIZE]);

/* Steps to the next section, or from a zeroed `section` to the first. */
bool elf_next_section(Elf *elf, struct elf_section *section);
bool elf_find_section(Elf *elf, const char *name, struct elf_section *section);
