#include "symbols/stubs.h"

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

/* A word of the global offset table, and the function that the loader puts there. */
struct got_slot {
	uint64_t address;
	char *name;
};

struct got {
	struct got_slot *slots;
	size_t count;
	size_t capacity;
};

static int32_t read_32(const unsigned char *bytes)
{
	int32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

/* A relocation with no symbol picks among versions of a function, and points at the picker. */
static void add_relocations(struct got *got, Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
			    const struct symtab *known)
{
	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr table = { 0 };
	GElf_Rela entry;

	gelf_getshdr(symbols, &table);
	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		unsigned int type = GELF_R_TYPE(entry.r_info);
		const char *name = NULL;
		GElf_Sym symbol;

		if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
			name = symtab_find(known, entry.r_addend);
		else if (GELF_R_SYM(entry.r_info) &&
			 gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info),
				     &symbol))
			name = elf_strptr(elf, table.sh_link, symbol.st_name);
		if (name)
			*array_push(got->slots, got->count, got->capacity) =
				(struct got_slot){ entry.r_offset, mem_format("%s@plt", name) };
	}
}

static int compare_slots(const void *left, const void *right)
{
	return COMPARE(((const struct got_slot *)left)->address,
		       ((const struct got_slot *)right)->address);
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

static void add_entries(struct symtab *table, const struct got *got, Elf_Scn *section,
			const GElf_Shdr *header, int machine)
{
	size_t step = header->sh_entsize >= 8 ? header->sh_entsize : PLT_ENTRY_BYTES;
	const Elf_Data *data = elf_getdata(section, NULL);

	for (size_t at = 0; data && data->d_buf && step <= data->d_size - at; at += step) {
		struct symbol entry = { header->sh_addr + at, step, STUB_RANK, 0 };
		struct got_slot key = { (machine == EM_AARCH64 ? arm64_slot : x86_slot)(
						(const unsigned char *)data->d_buf + at, step,
						entry.start),
					NULL };
		const struct got_slot *slot =
			bsearch(&key, got->slots, got->count, sizeof(key), compare_slots);

		if (slot)
			symtab_add(table, entry, slot->name, strlen(slot->name));
	}
}

static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || elf_getshdrstrndx(elf, &names))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

void stubs_add_plt(struct symtab *table, Elf *elf)
{
	struct got got = { 0 };
	GElf_Shdr header;
	GElf_Ehdr file;

	if (!gelf_getehdr(elf, &file))
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    (header.sh_flags & SHF_ALLOC))
			add_relocations(&got, elf, section, &header, table);
	}
	mem_sort(got.slots, got.count, sizeof(*got.slots), compare_slots);
	for (Elf_Scn *section = NULL; got.count && (section = elf_nextscn(elf, section));) {
		if (text_starts_with(section_name(elf, section, &header), ".plt"))
			add_entries(table, &got, section, &header, file.e_machine);
	}
	for (size_t i = 0; i < got.count; i++)
		free(got.slots[i].name);
	free(got.slots);
	symtab_sort(table);
}

/*
 * The size of the function that starts at `address`, or 0, from the sorted starts in .eh_frame_hdr.
 * In the vDSO, as linkers write it, three words come before pairs of 32-bit offsets.
 */
static uint32_t function_size(Elf *elf, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const Elf_Data *data = elf_rawdata(section, NULL);

		if (strcmp(section_name(elf, section, &header), ".eh_frame_hdr") != 0 || !data ||
		    !data->d_buf)
			continue;
		for (size_t at = 12; at + 16 <= data->d_size; at += 8) {
			const unsigned char *pair = (const unsigned char *)data->d_buf + at;

			if (header.sh_addr + read_32(pair) == address)
				return read_32(pair + 8) - read_32(pair);
		}
	}
	return 0;
}

/* The vDSO is linked at 0, so an address is also a place in its image. */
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
