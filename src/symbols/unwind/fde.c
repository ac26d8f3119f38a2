#include "symbols/unwind/fde.h"

#include "symbols/unpack.h"
#include "util/mem.h"

#include <dwarf.h>

#define MAX_SECTION_BYTES (256 << 20)

struct fde_reader {
	const struct image *image;
	void (*visit)(const struct fde *, void *);
	void *context;

	Elf_Data section;
	uint64_t section_address;
	bool is_eh_frame;

	struct cie cie;
	Dwarf_Off cie_offset;
	bool cie_is_valid;
	uint8_t encoding; /* of addresses, as the CIE says */
};

static uint64_t read_encoded(struct bytes *bytes, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return bytes_leb(bytes, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return bytes_uint(bytes, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)bytes_uint(bytes, 2);
	case DW_EH_PE_udata4:
		return bytes_u32(bytes);
	case DW_EH_PE_sdata4:
		return (int32_t)bytes_u32(bytes);
	default:
		return bytes_u64(bytes);
	}
}

/* `here` is the address of the bytes. */
static uint64_t read_address(struct bytes *bytes, uint8_t encoding, uint64_t here)
{
	return read_encoded(bytes, encoding) + ((encoding & 0x70) == DW_EH_PE_pcrel ? here : 0);
}

static void read_augmentation(struct fde_reader *reader)
{
	const Dwarf_CIE *entry = &reader->cie.entry;
	struct bytes data = bytes_of(entry->augmentation_data, entry->augmentation_data_size);

	reader->encoding = DW_EH_PE_absptr;
	for (const char *letter = entry->augmentation; *letter; letter++) {
		uint8_t encoding = strchr("RPL", *letter) ? bytes_uint(&data, 1) : 0;

		reader->cie.is_signal |= *letter == 'S';
		if (*letter == 'R')
			reader->encoding = encoding;
		else if (*letter == 'P')
			read_encoded(&data, encoding);
	}
}

static int next_entry(struct fde_reader *reader, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	static const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB
	};

	return dwarf_next_cfi(ident, &reader->section, reader->is_eh_frame, offset, next, entry);
}

static void load_cie(struct fde_reader *reader, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *header = &entry.cie;
	Dwarf_Off next;

	reader->cie_offset = offset;
	reader->cie_is_valid =
		offset < reader->section.d_size && !next_entry(reader, offset, &next, &entry) &&
		dwarf_cfi_cie_p(&entry) &&
		header->initial_instructions_end >= header->initial_instructions &&
		header->initial_instructions_end - header->initial_instructions <= UINT8_MAX;
	if (!reader->cie_is_valid)
		return;
	reader->cie = (struct cie){
		.entry = *header,
		.instructions =
			bytes_of(header->initial_instructions,
				 header->initial_instructions_end - header->initial_instructions),
		.serial = reader->cie.serial + 1,
	};
	read_augmentation(reader);
}

/* The linker moves the entries of discarded code to address 0. */
static void read_fde(struct fde_reader *reader, const Dwarf_FDE *entry)
{
	struct bytes code = bytes_of(entry->start, entry->end - entry->start);
	uint64_t here =
		reader->section_address + (entry->start - (const uint8_t *)reader->section.d_buf);
	uint64_t address, start, end;

	if (reader->cie_offset != entry->CIE_pointer)
		load_cie(reader, entry->CIE_pointer);
	if (!reader->cie_is_valid)
		return;
	address = read_address(&code, reader->encoding, here);
	start = image_offset(reader->image, address);
	end = start + read_encoded(&code, reader->encoding);
	if (*reader->cie.entry.augmentation == 'z')
		bytes_take(&code, bytes_leb(&code, false));
	if (address && start < end && !code.overrun)
		reader->visit(&(struct fde){ start, end, code, &reader->cie }, reader->context);
}

static void read_section(struct fde_reader *reader, struct bytes section)
{
	reader->section = (Elf_Data){ .d_buf = (void *)section.at,
				      .d_size = MIN(section.left, MAX_SECTION_BYTES) };
	reader->cie_offset = UINT64_MAX;
	for (Dwarf_Off offset = 0, next; section.at && offset < reader->section.d_size;
	     offset = next) {
		Dwarf_CFI_Entry entry;
		int result;

		next = offset;
		result = next_entry(reader, offset, &next, &entry);
		if (result > 0 || next <= offset)
			break;
		if (!result && !dwarf_cfi_cie_p(&entry) && entry.fde.start <= entry.fde.end)
			read_fde(reader, &entry.fde);
	}
}

/* With no section headers, the start is in .eh_frame_hdr, and a terminator marks the end. */
static struct bytes find_eh_frame(const struct image *image, uint64_t *address)
{
	const GElf_Phdr *index = image_segment(image, PT_GNU_EH_FRAME);
	struct elf_section section;
	struct bytes header;
	uint32_t encodings;

	if (elf_find_section(image->elf, ".eh_frame", &section)) {
		*address = section.header.sh_addr;
		return image_part(image, section.header.sh_offset, section.header.sh_size);
	}
	if (!index)
		return bytes_of(NULL, 0);
	header = image_at(image, index->p_vaddr);
	encodings = bytes_u32(&header);
	*address = read_address(&header, encodings >> 8, index->p_vaddr + sizeof(encodings));
	return image_at(image, *address);
}

void fde_visit(const struct image *image, void (*visit)(const struct fde *, void *), void *context)
{
	struct fde_reader reader = { image, visit, context, .is_eh_frame = true };
	struct elf_section section;

	read_section(&reader, find_eh_frame(image, &reader.section_address));
	reader.is_eh_frame = false;
	/* Go's only repeats what its own table says. */
	if (!elf_find_section(image->elf, ".go.buildinfo", &section) &&
	    elf_find_section(image->elf, ".debug_frame", &section))
		read_section(&reader, unpack_section(&section));
}
