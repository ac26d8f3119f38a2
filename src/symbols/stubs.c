#include "symbols/stubs.h"

#include "symbols/elf_file.h"
#include "util/mem.h"
#include "util/text.h"

#include <string.h>

#define PLT_ENTRY_BYTES 16
#define STUB_RANK (1U << 30)

#define X86_JUMP 0xe9
#define X86_JUMP_BYTES 5
#define X86_INDIRECT_JUMP "\xff\x25"
#define X86_INDIRECT_JUMP_BYTES 6
#define X86_LANDING_PAD_BYTES 4

static int32_t read_32(const unsigned char *bytes)
{
	int32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

/* An IRELATIVE relocation has no symbol, and its addend is the address of the ifunc's resolver. */
static const char *relocation_name(Elf *elf, Elf_Scn *symbols, const GElf_Rela *entry,
				   const struct symtab *known)
{
	unsigned int type = GELF_R_TYPE(entry->r_info), index = GELF_R_SYM(entry->r_info);
	GElf_Shdr table;
	GElf_Sym symbol;

	if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
		return symtab_find(known, entry->r_addend);
	if (!index || !gelf_getshdr(symbols, &table) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)index, &symbol))
		return NULL;
	return elf_strptr(elf, table.sh_link, symbol.st_name);
}

/* Names each GOT slot after the function that the loader will put there. */
static void add_slots(struct symtab *got, Elf *elf, const struct elf_section *section,
		      const struct symtab *known)
{
	Elf_Scn *symbols = elf_getscn(elf, section->header.sh_link);
	GElf_Rela entry;

	for (int i = 0; gelf_getrela(elf_getdata(section->scn, NULL), i, &entry); i++) {
		const char *name = relocation_name(elf, symbols, &entry, known);

		if (name)
			symtab_add(got, (struct symbol){ .start = entry.r_offset, .size = 1 }, name,
				   strlen(name));
	}
}

/* jmp *SLOT(%rip) */
static uint64_t x86_slot(const unsigned char *code, size_t size, uint64_t address)
{
	const unsigned char *jump = memmem(code, size, X86_INDIRECT_JUMP, 2);
	size_t end;

	if (!jump)
		return 0;
	end = (size_t)(jump - code) + X86_INDIRECT_JUMP_BYTES;
	return end <= size ? address + end + read_32(jump + 2) : 0;
}

/* adrp x16, PAGE; ldr x17, [x16, #OFFSET], perhaps after a landing pad */
static uint64_t arm64_slot(const unsigned char *code, size_t size, uint64_t address)
{
	for (size_t at = 0; at <= 4 && at + 8 <= size; at += 4) {
		uint32_t adrp = read_32(code + at), ldr = read_32(code + at + 4);
		int64_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;

		if ((adrp & 0x9f00001f) == 0x90000010 && (ldr & 0xffc003ff) == 0xf9400211)
			return ((address + at) & ~0xfffULL) + pages * 4096 +
			       (ldr >> 10 & 0xfff) * 8;
	}
	return 0;
}

static void add_entries(struct symtab *table, const struct symtab *got,
			const struct elf_section *plt, int machine)
{
	size_t step = plt->header.sh_entsize >= 8 ? plt->header.sh_entsize : PLT_ENTRY_BYTES;
	const Elf_Data *data = elf_getdata(plt->scn, NULL);

	for (size_t at = 0; data && data->d_buf && step <= data->d_size - at; at += step) {
		struct symbol entry = { plt->header.sh_addr + at, step, STUB_RANK, 0 };
		const unsigned char *code = (const unsigned char *)data->d_buf + at;
		uint64_t slot =
			(machine == EM_AARCH64 ? arm64_slot : x86_slot)(code, step, entry.start);
		const char *target = symtab_find(got, slot);
		autofree char *name = target ? mem_format("%s@plt", target) : NULL;

		if (name)
			symtab_add(table, entry, name, strlen(name));
	}
}

void stubs_add_plt(struct symtab *table, Elf *elf)
{
	struct symtab got = { 0 };
	GElf_Ehdr file;

	if (!gelf_getehdr(elf, &file))
		return;
	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		if (section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC))
			add_slots(&got, elf, &section, table);
	}
	symtab_sort(&got);
	for (struct elf_section section = { 0 }; got.count && elf_next_section(elf, &section);) {
		if (text_starts_with(section.name, ".plt"))
			add_entries(table, &got, &section, file.e_machine);
	}
	symtab_release(&got);
	symtab_sort(table);
}

/*
 * Returns the size of the function that starts at `address`, or 0. The vDSO's .eh_frame_hdr has a
 * 12-byte header, then the 32-bit offsets of each function and its FDE, sorted by function.
 */
static uint32_t function_size(Elf *elf, uint64_t address)
{
	struct elf_section index;
	const Elf_Data *data = elf_find_section(elf, ".eh_frame_hdr", &index)
				       ? elf_rawdata(index.scn, NULL)
				       : NULL;

	for (size_t at = 12; data && data->d_buf && at + 16 <= data->d_size; at += 8) {
		const unsigned char *pair = (const unsigned char *)data->d_buf + at;

		if (index.header.sh_addr + read_32(pair) == address)
			return read_32(pair + 8) - read_32(pair);
	}
	return 0;
}

/* The vDSO is linked at 0, so an address is also an offset in its image. */
void stubs_add_jump_targets(struct symtab *table, Elf *elf)
{
	size_t count = table->count, image_size;
	const unsigned char *image = (const unsigned char *)elf_rawfile(elf, &image_size);

	for (size_t i = 0; image && i < count; i++) {
		struct symbol symbol = table->symbols[i];
		uint64_t end = symbol.start + symbol.size;
		autofree char *name = mem_strdup(table->text + symbol.name_at);

		if ((symbol.size != X86_JUMP_BYTES &&
		     symbol.size != X86_JUMP_BYTES + X86_LANDING_PAD_BYTES) ||
		    end > image_size || image[end - X86_JUMP_BYTES] != X86_JUMP)
			continue;
		symbol.start = end + read_32(image + end - sizeof(int32_t));
		symbol.size = function_size(elf, symbol.start);
		symtab_add(table, symbol, name, strlen(name));
	}
	symtab_sort(table);
}
