#include "runtimes/python/lines.h"

#define NO_LINE (-128)
#define CODE_UNIT_BYTES 2

/* From 3.11: the first byte of an entry has bit 7, a kind, and the number of units less 1. */
#define ENTRY_START 0x80
#define ENTRY_KIND(byte) ((byte) >> 3 & 0xf)
#define ENTRY_UNITS(byte) (((byte)&7) + 1)

enum entry_kind {
	KIND_SAME_LINE = 10, /* the next two add 1 and 2 */
	KIND_NO_COLUMNS = 13,
	KIND_LONG,
	KIND_NONE,
};

/* 3.9: each pair steps to where a line starts. */
static bool line_by_starts(struct bytes table, bool is_whole, int64_t position, int64_t *line)
{
	while (table.left >= 2) {
		position -= (int64_t)bytes_uint(&table, 1);
		if (position < 0)
			return true;
		*line += (int8_t)bytes_uint(&table, 1);
	}
	return is_whole;
}

/* 3.10: each pair is the length of a range, and the step to its line. */
static bool line_by_ranges(struct bytes table, int64_t position, int64_t *line)
{
	while (table.left >= 2) {
		int64_t length = (int64_t)bytes_uint(&table, 1);
		int8_t step = (int8_t)bytes_uint(&table, 1);

		*line += step == NO_LINE ? 0 : step;
		position -= length;
		if (position < 0)
			return step != NO_LINE;
	}
	return false;
}

/* In groups of 6 bits, the lowest first. The sign is the lowest bit of all. */
static int64_t read_signed(struct bytes *table)
{
	uint64_t value = 0, byte = 0x40;

	for (unsigned int shift = 0; byte & 0x40 && shift < 32; shift += 6) {
		byte = bytes_uint(table, 1);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

static bool line_by_entries(struct bytes table, int64_t position, int64_t *line)
{
	while (table.left) {
		unsigned int byte = bytes_uint(&table, 1), kind = ENTRY_KIND(byte);

		if (!(byte & ENTRY_START))
			continue;
		if (kind == KIND_NO_COLUMNS || kind == KIND_LONG)
			*line += read_signed(&table);
		else if (kind > KIND_SAME_LINE && kind < KIND_NO_COLUMNS)
			*line += kind - KIND_SAME_LINE;
		position -= (int64_t)ENTRY_UNITS(byte) * CODE_UNIT_BYTES;
		if (position < 0)
			return kind != KIND_NONE && !table.overrun;
	}
	return false;
}

bool python_line(unsigned int minor, struct bytes table, bool is_whole, int32_t position,
		 int64_t *line)
{
	*line = 0;
	if (position < 0) /* the frame has not started */
		return true;
	if (minor == 9)
		return line_by_starts(table, is_whole, position, line);
	return minor == 10 ? line_by_ranges(table, (int64_t)position * CODE_UNIT_BYTES, line)
			   : line_by_entries(table, position, line);
}
