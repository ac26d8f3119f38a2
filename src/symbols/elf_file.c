#include "symbols/elf_file.h"

#include "symbols/unpack.h"
#include "util/mem.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>

/* A browser with its debug information has 5 GiB, of which 0.3 are symbols and their names. */
#define MAX_FILE_BYTES (32LL << 30)
#define MAX_TABLE_BYTES (1 << 30)
#define MAX_NOTE_BYTES (16 << 20)

/* Rejects extended section and segment counts, because libelf allocates for all of them at once. */
static bool counts_are_plausible(int fd)
{
	union {
		Elf32_Ehdr elf32;
		Elf64_Ehdr elf64;
	} header = { 0 };
	struct stat info;

	if (fstat(fd, &info) || info.st_size > MAX_FILE_BYTES ||
	    pread(fd, &header, sizeof(header), 0) < (ssize_t)sizeof(header.elf32))
		return false;
	if (header.elf64.e_ident[EI_CLASS] == ELFCLASS32)
		return header.elf32.e_phnum != PN_XNUM &&
		       (header.elf32.e_shnum || !header.elf32.e_shoff);
	return header.elf64.e_phnum != PN_XNUM && (header.elf64.e_shnum || !header.elf64.e_shoff);
}

static bool sizes_are_plausible(Elf *elf)
{
	uint64_t notes = 0, tables = 0;
	GElf_Phdr segment;
	GElf_Shdr section;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE || segment.p_type == PT_DYNAMIC)
			notes += MIN(segment.p_filesz, MAX_FILE_BYTES);
	}
	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &section);) {
		if (section.sh_type == SHT_NOTE)
			notes += MIN(section.sh_size, MAX_FILE_BYTES);
		else if (section.sh_type != SHT_PROGBITS && section.sh_type != SHT_NOBITS)
			tables += MIN(section.sh_size, MAX_FILE_BYTES);
	}
	return notes <= MAX_NOTE_BYTES && tables <= MAX_TABLE_BYTES;
}

Elf *elf_file_begin(int fd)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = counts_are_plausible(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	if (elf_kind(elf) == ELF_K_ELF && sizes_are_plausible(elf) && unpack_allows_tables(elf))
		return elf;
	elf_end(elf);
	return NULL;
}

bool elf_build_id(int fd, char text[BUILD_ID_SIZE])
{
	Elf *elf = elf_file_begin(fd);
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	build_id_format(text, bytes, MAX(size, 0));
	elf_end(elf);
	return elf;
}

bool elf_next_section(Elf *elf, struct elf_section *section)
{
	size_t names = 0;

	section->scn = elf_nextscn(elf, section->scn);
	if (!gelf_getshdr(section->scn, &section->header))
		return false;
	elf_getshdrstrndx(elf, &names);
	section->name = elf_strptr(elf, names, section->header.sh_name) ?: "";
	return true;
}

bool elf_find_section(Elf *elf, const char *name, struct elf_section *section)
{
	for (section->scn = NULL; elf_next_section(elf, section);) {
		if (strcmp(section->name, name) == 0)
			return true;
	}
	return false;
}
