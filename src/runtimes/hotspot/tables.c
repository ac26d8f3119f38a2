#include "runtimes/hotspot/tables.h"

#include "symbols/exports.h"

/* There are about a thousand. */
#define MAX_ENTRIES 16384
#define MAX_ENTRY_BYTES 256

struct hotspot_entry {
	UT_hash_handle hh;
	uint64_t value;
	char name[];
};

static uint64_t variable(struct candidate *candidate, const char *name)
{
	return memory_word(&candidate->memory,
			   candidate->bias + export_find(candidate->image, name).address);
}

static uint64_t word_at(struct bytes entry, uint64_t offset)
{
	return bytes_field(entry, offset, sizeof(uint64_t));
}

/* The names are constants, so they are in the file. */
static const char *text_at(const struct candidate *candidate, struct bytes entry, uint64_t offset)
{
	uint64_t address = word_at(entry, offset);
	struct bytes text =
		address ? image_at(candidate->image, address - candidate->bias) : bytes_of(NULL, 0);

	text.left = MIN(text.left, MAX_ENTRY_BYTES);
	return bytes_text(&text);
}

/* The offsets of an entry's members. A type has no field or address, and its size as the value. */
struct table {
	uint64_t start, stride;
	uint64_t type, field, value, address;
};

static void read_table(struct hotspot_tables *tables, struct candidate *candidate,
		       struct table table)
{
	for (size_t i = 0; i < MAX_ENTRIES; i++) {
		autofree char *copy =
			memory_copy(&candidate->memory, table.start + i * table.stride,
				    table.stride, MAX_ENTRY_BYTES);
		struct bytes entry = bytes_of(copy, candidate->memory.failed ? 0 : table.stride);
		const char *type = text_at(candidate, entry, table.type);
		const char *field = text_at(candidate, entry, table.field);
		autofree char *name = mem_format("%s%s%s", type, *field ? "::" : "", field);

		if (!*type)
			break;
		hash_get_str(tables->entries, name, name)->value =
			word_at(entry, table.address) ?: word_at(entry, table.value);
	}
}

struct hotspot_tables hotspot_tables_read(struct candidate *candidate)
{
	struct hotspot_tables tables = { 0 };

	read_table(&tables, candidate,
		   (struct table){ variable(candidate, "gHotSpotVMStructs"),
				   variable(candidate, "gHotSpotVMStructEntryArrayStride"),
				   variable(candidate, "gHotSpotVMStructEntryTypeNameOffset"),
				   variable(candidate, "gHotSpotVMStructEntryFieldNameOffset"),
				   variable(candidate, "gHotSpotVMStructEntryOffsetOffset"),
				   variable(candidate, "gHotSpotVMStructEntryAddressOffset") });
	read_table(&tables, candidate,
		   (struct table){ variable(candidate, "gHotSpotVMTypes"),
				   variable(candidate, "gHotSpotVMTypeEntryArrayStride"),
				   variable(candidate, "gHotSpotVMTypeEntryTypeNameOffset"),
				   UINT64_MAX, variable(candidate, "gHotSpotVMTypeEntrySizeOffset"),
				   UINT64_MAX });
	return tables;
}

uint64_t hotspot_tables_get(struct hotspot_tables *tables, const char *name)
{
	const struct hotspot_entry *entry = hash_find_str(tables->entries, name);

	if (!entry)
		tables->missing = name;
	return entry ? entry->value : 0;
}

void hotspot_tables_release(struct hotspot_tables *tables)
{
	hash_free(tables->entries, free);
}
