/*
 * Reads one field of a tracepoint's raw data. An absent field gives 0 or an empty string. A field
 * that lies outside the data sets the data's `overrun`.
 */
#pragma once

#include "util/bytes.h"
#include "util/mem.h"

#define FIELD_TEXT_SIZE 128

struct field {
	uint32_t offset;
	uint32_t size;
	bool dynamic;  /* __data_loc or __rel_loc */
	bool relative; /* __rel_loc: the offset counts from the field's end */
};

static inline struct bytes field_part(struct bytes *raw, uint64_t offset, uint64_t size)
{
	struct bytes rest = *raw;

	bytes_take(&rest, offset);
	rest = bytes_part(&rest, size);
	raw->overrun |= rest.overrun;
	return rest;
}

static inline uint64_t field_number(const struct field *field, struct bytes *raw)
{
	struct bytes value = field_part(raw, field->offset, field->size);

	return field->size == sizeof(uint64_t) ? bytes_u64(&value) : bytes_u32(&value);
}

/* A dynamic field has the offset in its low half and the length in its high half. */
static inline const char *field_text(const struct field *field, struct bytes *raw,
				     char text[FIELD_TEXT_SIZE])
{
	struct bytes value = field_part(raw, field->offset, field->size);
	size_t length;

	if (!field->size)
		return "";
	if (field->dynamic) {
		uint32_t place = bytes_u32(&value);
		uint64_t base = field->relative ? (uint64_t)field->offset + field->size : 0;

		value = field_part(raw, base + (place & UINT16_MAX), place >> 16);
	}
	length = MIN(value.left, FIELD_TEXT_SIZE - 1);
	bytes_copy(&value, text, length);
	text[length] = '\0';
	return text;
}
