#include "symbols/go_table.h"

#include "util/mem.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define HEADER_ALIGNMENT 8
#define MAX_TRIES 8 /* of places that only look right */
#define MAX_NAME_BYTES 65536

/* Words of the runtime's moduledata. */
enum {
	MODULE_HEADER = 0,
	MODULE_TEXT = 22,
	MODULE_TYPES_1_20 = 37,
	MODULE_FUNCDATA_1_18 = 38,
	MODULE_FUNCDATA_1_20 = 40,
	MODULE_FUNCDATA_1_27 = 43,
	MODULE_WORDS,
};

static uint32_t u32_at(struct bytes array, uint64_t index)
{
	array = bytes_after(array, index * sizeof(uint32_t));
	return bytes_u32(&array);
}

static bool read_header(struct go_table *table, struct bytes start)
{
	struct bytes *parts[] = { &table->names, &table->units, &table->files, &table->values,
				  &table->functions };
	struct bytes header = start;
	uint32_t magic = bytes_u32(&header);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || bytes_uint(&header, 2))
		return false;
	table->is_go_1_18 = magic == MAGIC_1_18;
	table->quantum = bytes_uint(&header, 1);
	if (!table->quantum || bytes_uint(&header, 1) != sizeof(uint64_t))
		return false;
	table->count = bytes_u64(&header);
	bytes_take(&header, 2 * sizeof(uint64_t)); /* the number of files, and a word now unused */
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		*parts[i] = bytes_after(start, bytes_u64(&header));
	return !header.overrun && table->names.at && table->count &&
	       table->count < table->functions.left / sizeof(uint64_t);
}

/* Where a pointer has a relocation, some linkers leave 0 or a wrong value in the file. */
static struct bytes relocations_of(const struct image *image)
{
	const GElf_Phdr *segment = image_segment(image, PT_DYNAMIC);
	struct bytes tags = segment ? image_part(image, segment->p_offset, segment->p_filesz)
				    : bytes_of(NULL, 0);
	struct bytes relocations = bytes_of(NULL, 0);
	uint64_t size = 0;

	for (uint64_t tag; (tag = bytes_u64(&tags)) != DT_NULL;) {
		uint64_t value = bytes_u64(&tags);

		if (tag == DT_RELA)
			relocations = image_at(image, value);
		else if (tag == DT_RELASZ)
			size = value;
	}
	return bytes_part(&relocations, size);
}

static bool next_relocation(struct bytes *relocations, Elf64_Rela *relocation)
{
	bytes_copy(relocations, relocation, sizeof(*relocation));
	return !relocations->overrun;
}

/*
 * Go 1.27 kept the magic number of 1.20. It follows the start of the types with a length and their
 * end, where earlier versions have their end and the start of the read-only data that holds them.
 */
static uint64_t funcdata_of(const struct go_table *table, const uint64_t words[MODULE_WORDS])
{
	const uint64_t *types = &words[MODULE_TYPES_1_20];

	if (table->is_go_1_18)
		return words[MODULE_FUNCDATA_1_18];
	return words[types[0] + types[1] <= types[2] ? MODULE_FUNCDATA_1_27 : MODULE_FUNCDATA_1_20];
}

/* `pointers` are the two with which moduledata starts. */
static bool read_module_at(struct go_table *table, uint64_t address, const uint64_t pointers[2])
{
	struct bytes module = image_at(table->image, address),
		     relocations = relocations_of(table->image);
	uint64_t words[MODULE_WORDS] = { 0 };
	Elf64_Rela relocation = { 0 };

	bytes_copy(&module, words, sizeof(words));
	while (next_relocation(&relocations, &relocation)) {
		if (relocation.r_offset - address < sizeof(words))
			words[(relocation.r_offset - address) / sizeof(*words)] =
				relocation.r_addend;
	}
	table->at = (struct go_location){
		.header = words[MODULE_HEADER],
		.text = words[MODULE_TEXT],
		.funcdata = funcdata_of(table, words),
	};
	return memcmp(words, pointers, 2 * sizeof(*pointers)) == 0;
}

/* Only the program's own table has a module, and not that of a program that it embeds. */
static bool read_module(struct go_table *table, uint64_t header)
{
	const struct image *image = table->image;
	const uint64_t pointers[] = { header,
				      header + (table->names.at - image_at(image, header).at) };
	struct bytes relocations = relocations_of(image);
	Elf64_Rela relocation = { 0 };

	array_for_each(segment, image->segments, image->nr_segments) {
		struct bytes data = image_part(image, segment->p_offset, segment->p_filesz);
		const uint8_t *found =
			segment->p_type == PT_LOAD && segment->p_flags & PF_W && data.at
				? memmem(data.at, data.left, pointers, sizeof(pointers))
				: NULL;

		if (found)
			return read_module_at(table, segment->p_vaddr + (found - data.at),
					      pointers);
	}
	for (int tries = 0; tries < MAX_TRIES && next_relocation(&relocations, &relocation);) {
		if ((uint64_t)relocation.r_addend != header)
			continue;
		if (read_module_at(table, relocation.r_offset, pointers))
			return true;
		tries++;
	}
	return false;
}

/* A C linker merges the table into another section, and a file may have no sections at all. */
static bool search_segment(struct go_table *table, const GElf_Phdr *segment)
{
	uint64_t address = roundup(segment->p_vaddr, HEADER_ALIGNMENT);
	struct bytes rest = image_at(table->image, address);

	for (int tries = 0; rest.left && tries < MAX_TRIES; address += HEADER_ALIGNMENT) {
		if (rest.at[0] >= (uint8_t)MAGIC_1_18 && read_header(table, rest)) {
			if (read_module(table, address))
				return true;
			tries++;
		}
		bytes_take(&rest, HEADER_ALIGNMENT);
	}
	return false;
}

bool go_table_open(struct go_table *table, const struct image *image, struct go_location known)
{
	struct elf_section section = { 0 };
	bool has_sections = elf_next_section(image->elf, &section);

	*table = (struct go_table){ .image = image, .at = known };
	if (known.header)
		return read_header(table, image_at(image, known.header));
	if (elf_find_section(image->elf, ".gopclntab", &section) ||
	    elf_find_section(image->elf, ".data.rel.ro.gopclntab", &section))
		return read_header(table, image_at(image, section.header.sh_addr)) &&
		       read_module(table, section.header.sh_addr);
	if (has_sections && !elf_find_section(image->elf, ".go.buildinfo", &section))
		return false;
	for (size_t i = image->nr_segments; i--;) {
		if (image->segments[i].p_type == PT_LOAD &&
		    search_segment(table, &image->segments[i]))
			return true;
	}
	return false;
}

/* The list of functions is pairs of an entry and the offset of a record. One more entry ends it. */
static uint64_t entry_of(const struct go_table *table, uint64_t index)
{
	return table->at.text + u32_at(table->functions, 2 * index);
}

bool go_function_read(const struct go_table *table, uint64_t index, struct go_function *function)
{
	struct bytes record =
		bytes_after(table->functions, u32_at(table->functions, 2 * index + 1));
	uint32_t nr_values, last;

	function->entry = entry_of(table, index);
	function->end = entry_of(table, index + 1);
	bytes_u32(&record); /* the entry again */
	function->name = bytes_u32(&record);
	bytes_u64(&record); /* the size of the arguments, and the call of deferreturn */
	function->depths = bytes_u32(&record);
	function->files = bytes_u32(&record);
	function->lines = bytes_u32(&record);
	nr_values = bytes_u32(&record);
	function->unit = bytes_u32(&record);
	if (!table->is_go_1_18)
		bytes_u32(&record); /* the first line */
	last = bytes_u32(&record);  /* a byte each: a kind, the flags, padding, the count of data */
	function->flags = last >> 8;
	function->more_values = bytes_part(&record, nr_values * sizeof(uint32_t));
	function->data = bytes_part(&record, (last >> 24) * sizeof(uint32_t));
	return !record.overrun && function->entry < function->end &&
	       function->end - function->entry <= image_at(table->image, function->entry).left;
}

bool go_function_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t after = 0;

	for (uint64_t end = table->count; after < end;) {
		uint64_t middle = (after + end) / 2;

		if (entry_of(table, middle) <= address)
			after = middle + 1;
		else
			end = middle;
	}
	/* C code may lie between two functions, where the table of depths has ended. */
	return after && go_function_read(table, after - 1, function) &&
	       go_value_at(table, function, function->depths, address) >= 0;
}

const char *go_name(const struct go_table *table, uint32_t offset)
{
	struct bytes name = bytes_after(table->names, offset);

	name.left = MIN(name.left, MAX_NAME_BYTES);
	return bytes_text(&name);
}

struct go_values go_values_of(const struct go_table *table, const struct go_function *function,
			      uint32_t offset)
{
	return (struct go_values){
		.end = function->entry,
		.value = -1,
		.rest = offset ? bytes_after(table->values, offset) : bytes_of(NULL, 0),
		.limit = function->end,
		.quantum = table->quantum,
	};
}

/* Each step is a change of the value, with its sign in the lowest bit, and then a distance. */
bool go_values_next(struct go_values *values)
{
	uint32_t change = bytes_leb(&values->rest, false), distance;

	if (!change && values->start)
		return false;
	distance = bytes_leb(&values->rest, false);
	values->value =
		(int32_t)((uint32_t)values->value + (change & 1 ? ~(change / 2) : change / 2));
	values->start = values->end;
	values->end = MIN(values->start + (uint64_t)distance * values->quantum, values->limit);
	return values->start < values->end;
}

int32_t go_value_at(const struct go_table *table, const struct go_function *function,
		    uint32_t offset, uint64_t address)
{
	struct go_values values = go_values_of(table, function, offset);

	while (go_values_next(&values)) {
		if (address < values.end)
			return values.value;
	}
	return -1;
}
