#include "symbols/unpack.h"

#include "util/budget.h"
#include "util/mem.h"
#include "util/text.h"

#include <endian.h>
#include <lzma.h>

/* Real debug sections shrink to a third, and seldom to less than a tenth. */
#define MAX_RATIO 32
#define FREE_BYTES (16 << 20)
#define MAX_UNPACKED_BYTES (8ULL << 30)
#define MAX_MINI_BYTES (256 << 20)
#define MAX_XZ_MEMORY (128 << 20)
#define XZ_STEP_BYTES (256 << 10)

/* The sizes of some sections, added up. */
struct sizes {
	uint64_t packed;
	uint64_t unpacked;
};

static uint64_t limit_for(uint64_t packed)
{
	return MIN(FREE_BYTES + MAX_RATIO * MIN(packed, MAX_UNPACKED_BYTES),
		   MIN(MAX_UNPACKED_BYTES, budget_available() / 2));
}

static void add_sizes(struct sizes *sizes, uint64_t packed, uint64_t unpacked)
{
	sizes->packed += packed;
	sizes->unpacked += MIN(unpacked, 2 * MAX_UNPACKED_BYTES);
}

static void add_section(struct sizes *sizes, Elf_Scn *section, const GElf_Shdr *header)
{
	GElf_Chdr packing;

	if (header->sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &packing))
		add_sizes(sizes, header->sh_size, packing.ch_size);
}

/* The older form is "ZLIB", and the size in big-endian order. */
static void add_gnu_section(struct sizes *sizes, Elf_Scn *section)
{
	const Elf_Data *data = elf_rawdata(section, NULL);
	struct bytes size = bytes_after(
		bytes_of(data ? data->d_buf : NULL, data ? data->d_size : 0), strlen("ZLIB"));

	add_sizes(sizes, size.left, be64toh(bytes_u64(&size)));
}

static bool is_within_limit(struct sizes sizes)
{
	return sizes.unpacked <= limit_for(sizes.packed);
}

bool unpack_allows_tables(Elf *elf)
{
	struct sizes sizes = { 0 };
	GElf_Shdr header;

	for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);) {
		if (header.sh_type != SHT_PROGBITS)
			add_section(&sizes, at, &header);
	}
	return is_within_limit(sizes);
}

bool unpack_allows_dwarf(Elf *elf)
{
	struct elf_section section = { 0 };
	struct sizes sizes = { 0 };

	while (elf_next_section(elf, &section)) {
		add_section(&sizes, section.scn, &section.header);
		if (text_starts_with(section.name, ".zdebug"))
			add_gnu_section(&sizes, section.scn);
	}
	return is_within_limit(sizes);
}

/* An xz stream's own statement of its size is checked only at its end, so this unpacks it. */
static char *unpack_xz(const Elf_Data *data, size_t *size)
{
	uint64_t limit = MIN(limit_for(data->d_size), MAX_MINI_BYTES);
	lzma_stream stream = { .next_in = data->d_buf, .avail_in = data->d_size };
	lzma_ret result = lzma_auto_decoder(&stream, MAX_XZ_MEMORY, 0);
	char *unpacked = NULL;

	while (result == LZMA_OK && stream.total_out <= limit) {
		unpacked = mem_grow(unpacked, stream.total_out + XZ_STEP_BYTES, 1);
		stream.next_out = (uint8_t *)unpacked + stream.total_out;
		stream.avail_out = XZ_STEP_BYTES;
		result = lzma_code(&stream, LZMA_FINISH);
	}
	*size = result == LZMA_STREAM_END ? stream.total_out : 0;
	lzma_end(&stream);
	return unpacked;
}

bool unpack_allows_mini_debug_info(Elf *elf)
{
	autofree char *unpacked = NULL;
	struct elf_section section;
	const Elf_Data *data;
	bool is_allowed;
	size_t size;
	Elf *inner;

	data = elf_find_section(elf, ".gnu_debugdata", &section) ? elf_rawdata(section.scn, NULL)
								 : NULL;
	if (!data || !data->d_buf)
		return true;
	unpacked = unpack_xz(data, &size);
	inner = size ? elf_memory(unpacked, size) : NULL;
	is_allowed = inner && unpack_allows_tables(inner);
	elf_end(inner);
	return is_allowed;
}

bool unpack_allows_debug_file(int fd)
{
	Elf *elf = elf_file_begin(fd);
	bool is_allowed = elf && unpack_allows_dwarf(elf);

	elf_end(elf);
	return is_allowed;
}

struct bytes unpack_section(const struct elf_section *section)
{
	struct sizes sizes = { 0 };
	const Elf_Data *data;

	add_section(&sizes, section->scn, &section->header);
	if (!is_within_limit(sizes) ||
	    (section->header.sh_flags & SHF_COMPRESSED && elf_compress(section->scn, 0, 0) < 0))
		return bytes_of(NULL, 0);
	data = elf_getdata(section->scn, NULL);
	return data ? bytes_of(data->d_buf, data->d_size) : bytes_of(NULL, 0);
}
