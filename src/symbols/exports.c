#include "symbols/exports.h"

/* Real chains have a few symbols. */
#define MAX_CHAIN 4096

static struct bytes dynamic_table(const struct image *image, int64_t tag)
{
	const GElf_Phdr *segment = image_segment(image, PT_DYNAMIC);
	struct bytes entries = segment ? image_part(image, segment->p_offset, segment->p_filesz)
				       : bytes_of(NULL, 0);

	for (int64_t found; (found = (int64_t)bytes_u64(&entries)) != DT_NULL;) {
		uint64_t address = bytes_u64(&entries);

		if (found == tag)
			return image_at(image, address);
	}
	return bytes_of(NULL, 0);
}

static struct export export_at(const struct image *image, uint32_t index, const char *name)
{
	struct bytes entry =
		bytes_after(dynamic_table(image, DT_SYMTAB), index * sizeof(Elf64_Sym));
	Elf64_Sym symbol = { 0 };
	struct bytes text;

	bytes_copy(&entry, &symbol, sizeof(symbol));
	text = bytes_after(dynamic_table(image, DT_STRTAB), symbol.st_name);
	if (symbol.st_shndx == SHN_UNDEF || strcmp(bytes_text(&text), name) != 0)
		return (struct export){ 0 };
	return (struct export){ symbol.st_value, symbol.st_size };
}

/* The table is a head, a Bloom filter, the buckets, and a hash for each symbol from the first. */
struct export export_find(const struct image *image, const char *name)
{
	struct bytes table = dynamic_table(image, DT_GNU_HASH), buckets;
	uint32_t nr_buckets = bytes_u32(&table), first = bytes_u32(&table);
	uint32_t filter_words = bytes_u32(&table), hash = elf_gnu_hash(name), index;
	struct export found = { 0 };

	bytes_u32(&table);
	bytes_take_array(&table, filter_words, sizeof(uint64_t));
	buckets = bytes_part(&table, nr_buckets * sizeof(uint32_t));
	if (!nr_buckets)
		return found;
	bytes_take_array(&buckets, hash % nr_buckets, sizeof(uint32_t));
	index = bytes_u32(&buckets);
	bytes_take_array(&table, index - first, sizeof(uint32_t));
	for (size_t i = 0; index && i < MAX_CHAIN && !found.address; i++) {
		uint32_t entry = bytes_u32(&table);

		if ((entry | 1) == (hash | 1))
			found = export_at(image, index + i, name);
		if (entry & 1 || table.overrun)
			break;
	}
	return found;
}
