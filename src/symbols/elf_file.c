#include "symbols/elf_file.h"

#include "util/mem.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>

/* A browser with its debug information has 5 GiB, of which 0.3 are symbols and their names. */
#define MAX_FILE_BYTES (32LL << 30)
#define MAX_TABLE_BYTES (1 << 30)
#define MAX_NOTE_BYTES (16 << 20)

/* Past 65,279 sections the count stands elsewhere, and libelf takes memory for each at once. */
static bool counts_are_plausible(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header = { 0 };
	struct stat info;

	if (fstat(fd, &info) || info.st_size > MAX_FILE_BYTES ||
	    pread(fd, &header, sizeof(header), 0) < (ssize_t)sizeof(header.narrow))
		return false;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32)
		return header.narrow.e_phnum != PN_XNUM &&
		       (header.narrow.e_shnum || !header.narrow.e_shoff);
	return header.wide.e_phnum != PN_XNUM && (header.wide.e_shnum || !header.wide.e_shoff);
}

static bool parts_are_plausible(Elf *elf)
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
	if (elf_kind(elf) == ELF_K_ELF && parts_are_plausible(elf))
		return elf;
	elf_end(elf);
	return NULL;
}

bool elf_build_id(int fd, char text[2 * BUILD_ID_BYTES + 1])
{
	Elf *elf = elf_file_begin(fd);
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	build_id_format(text, bytes, MAX(size, 0));
	elf_end(elf);
	return elf;
}
